$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie response
description: The header of orchestration/LANE/outbox/ID-response.md, which needs a status or a verdict.
type: object
anyOf: [{required: [status]}, {required: [verdict]}]
properties:
  sophie_format: {const: 1}
  request_id: {$ref: "#/$defs/name", description: The request that it answers.}
  agent: {$ref: "#/$defs/name"}
  title: {type: string}
  status: {enum: [done, partial, failed, blocked]}
  verdict:
    description: A reviewer's pass, revise_required, hold or escalate, or a worker's own pass, rework, ask-back or exit.
    enum: [pass, revise_required, hold, escalate, rework, ask-back, exit]
  reviewer: {type: string, description: Who gave the verdict. It makes the verdict a review.}
  reason: {type: string, description: What a review has against the work. Equal reasons count as one fault repeated.}
  artifacts: {$ref: "#/$defs/texts",
    description: "Looked for in the workspace, then in the attempt's folder, then in the job's."}
  sophie_folders: {$ref: "#/$defs/texts",
    description: "In a response that Sophie wrote, the listed folders whose layout the copies of its artifacts keep."}
  sophie_author: {const: model,
    description: "The text below the frontmatter is a model's own, and sets no id, session or usage."}
  approval_required: {type: boolean, description: The result needs a person's yes.}
  approval_required_items: {$ref: "#/$defs/texts", description: What needs a yes. Any entry asks for approval.}
  open_questions: {$ref: "#/$defs/texts", description: "Shown with a question, and passed on in rework."}
  next_action: {type: string}
  session_id: {type: string, description: The session of the agent's program.}
  risk_level: {enum: [low, medium, high]}
  input_tokens: {type: integer, minimum: 0, description: With the cached ones.}
  cached_tokens: {type: integer, minimum: 0}
  output_tokens: {type: integer, minimum: 0}
  cost_usd: {type: number, minimum: 0}
  sample: {type: boolean, description: It is one of the demo's samples.}
$defs:
  name: {type: string, pattern: '^[^./\\][^/\\]*$', maxLength: 229,
    description: "At most 200 bytes, before the suffixes of a revision, an edit and a stop."}
  texts: {type: array, items: {type: string}}
