$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie facts
description: The facts that all agents share, by key, in state.json at the root of the workspace.
type: object
additionalProperties:
  description: Sophie writes an object with these keys. Anything that has no value key is itself the value.
  properties:
    value: {description: Any JSON. Sophie writes a string.}
    updated_by: {type: [string, "null"]}
    updated_at: {type: [string, "null"], description: Sophie writes RFC 3339.}
    project: {type: [string, "null"], description: The project that the fact belongs to.}
