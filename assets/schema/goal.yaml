$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie goal
description: Which request is the latest revision of a goal, in orchestration/LANE/goals/GOAL.json.
type: object
properties:
  sophie_format: {const: 1}
  goal_id: {$ref: "#/$defs/name", description: Not read. The file's name gives the goal.}
  request_id: {$ref: "#/$defs/name_or_null", description: The latest revision's request.}
  revision: {type: [integer, "null"], minimum: 0}
$defs:
  name: {type: string, pattern: '^[^./\\][^/\\]*$', maxLength: 229,
    description: "At most 200 bytes, before the suffixes of a revision, an edit and a stop."}
  name_or_null: {type: [string, "null"], pattern: '^[^./\\][^/\\]*$', maxLength: 229}
