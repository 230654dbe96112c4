$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie workspace identity
description: The id of a workspace, in orchestration/workspace.json.
type: object
required: [sophie_format, id]
properties:
  sophie_format: {const: 1}
  id: {type: string, pattern: "^[0-9a-f]{32}$"}
