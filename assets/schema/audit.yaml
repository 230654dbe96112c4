$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie audit entry
description: One line of the hash-chained trail in orchestration/audit.jsonl.
type: object
required: [sophie_format, seq, prev, at, event, by, request_id, title, file, sha256]
properties:
  sophie_format: {const: 1}
  seq: {type: integer, minimum: 1, description: "Its place in the trail, counted from 1."}
  prev: {$ref: "#/$defs/sha256_or_null", description: Of the line before. It is null on the first.}
  at: {$ref: "#/$defs/time"}
  event: {enum: [decision, undo, changed, applying, applied, failed, notifying, notified, started, ended]}
  by: {type: string}
  request_id: {$ref: "#/$defs/name"}
  title: {type: string}
  file: {type: string, description: The file in the workspace that it records.}
  sha256: {$ref: "#/$defs/sha256", description: Of that file.}
  task_id: {$ref: "#/$defs/name"}
  hold: {$ref: "#/$defs/name"}
  decision: {enum: [approve, rework, escalate, answer, reject, dismiss]}
  kind: {enum: [confirm, mismatch, review, question, stop, approval], description: The kind of the hold.}
  note: {type: string}
  digest: {$ref: "#/$defs/sha256", description: Of the files that the decision covers.}
  release: {type: boolean, description: The decision lets the work go out.}
  signed: {type: boolean, description: The decision has a signature.}
  expires_at: {$ref: "#/$defs/time", description: When the approval lapses.}
  runner: {$ref: "#/$defs/name"}
  action: {type: string, description: The action's name in sophie.toml.}
  command: {$ref: "#/$defs/texts", description: The program and its arguments.}
  sandboxed: {type: boolean, description: The worker ran in the sandbox.}
  state: {enum: [queued, running, verifying, succeeded, waiting, failed]}
  cause:
    description: Why the attempt did not succeed.
    enum: [cancelled, superseded, refused, not_started, timeout, lost, no_answer, bad_answer, reported, mismatch,
      unsupported, login, quota, unavailable, api_error, turn_limit, cut_short, denied, budget, manual, expired,
      too_large, check_failed]
  exit_code: {type: integer}
  signal: {type: integer, description: The signal that ended the worker.}
  imported: {type: boolean, description: The record is older than the trail.}
if: {properties: {seq: {const: 1}}}
then: {properties: {prev: {type: "null"}}}
else: {properties: {prev: {type: string}}}
$defs:
  name: {type: string, pattern: '^[^./\\][^/\\]*$', maxLength: 229,
    description: "At most 200 bytes, before the suffixes of a revision, an edit and a stop."}
  texts: {type: array, items: {type: string}}
  sha256: {type: string, pattern: "^[0-9a-f]{64}$"}
  sha256_or_null: {type: [string, "null"], pattern: "^[0-9a-f]{64}$"}
  time: {type: string, format: date-time}
