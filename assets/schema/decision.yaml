$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie decision record
description: One write-once record of a hold's history, in orchestration/decisions/HOLD.N.json.
type: object
required: [hold, request_id, at, by, record]
properties:
  sophie_format: {const: 1}
  hold: {$ref: "#/$defs/name",
    description: "The request's id, with .stop added when there is no finished work to release."}
  request_id: {$ref: "#/$defs/name"}
  at: {$ref: "#/$defs/time"}
  by: {type: string}
  record: {enum: [decision, undo, changed, applying, applied, failed, notifying, notified]}
  of: {type: integer, minimum: 1, description: The number of the decision that this record is about.}
  decision: {enum: [approve, rework, escalate, answer, reject, dismiss]}
  kind: {enum: [confirm, mismatch, review, question, stop, approval], description: The kind of the hold.}
  note: {type: string, description: The reason or the answer. It may be empty.}
  inputs: {type: array, items: {type: string}, description: The sources that an answer or a rework adds.}
  comments:
    description: The person's comments on the work. The note of a rework, an answer or an escalation repeats them.
    type: array
    items: {$ref: "#/$defs/passage", required: [text], properties: {text: {type: string}}}
  accepted_doubts: {type: array, items: {$ref: "#/$defs/passage"},
    description: The wrong or doubtful claims that the person has seen and accepts.}
  unseen_wrong: {type: array, items: {$ref: "#/$defs/passage"},
    description: "On an approval, the wrong claims that the person has not accepted as seen."}
  release: {type: boolean, description: The decision lets the work go out.}
  effective_at: {$ref: "#/$defs/time", description: The end of the undo window.}
  expires_at: {$ref: "#/$defs/time", description: When the approval lapses.}
  digest: {$ref: "#/$defs/sha256", description: Of the manifest in its text form.}
  manifest:
    description: The files that the decision covers.
    type: object
    required: [version, files]
    properties:
      version: {const: 1}
      files:
        type: array
        items:
          type: object
          required: [role, name]
          properties:
            role: {enum: [request, response, artifact]}
            name: {type: string}
            sha256: {$ref: "#/$defs/sha256_or_null", description: Null for a file that is named but not there.}
  evidence_package:
    description: On an escalation, what the owner needs in order to decide.
    type: object
    required: [source, work_done, verification, risk, path, next_action]
    properties:
      source: {$ref: "#/$defs/texts"}
      work_done: {$ref: "#/$defs/texts"}
      verification: {$ref: "#/$defs/texts"}
      risk: {$ref: "#/$defs/texts"}
      path: {$ref: "#/$defs/texts"}
      next_action: {type: string}
  statement: {type: string, description: The text that is signed.}
  signature: {type: string, description: The armored SSH signature of the statement.}
  changes:
    description: The files that changed before the decision took effect, which makes it void.
    type: array
    items:
      type: object
      required: [change, name]
      properties:
        change: {enum: [added, removed, edited]}
        name: {type: string}
  next_request_id: {$ref: "#/$defs/name_or_null", description: The revision that the decision registered.}
  notify: {type: boolean, description: The lane's on_decision command is to be told.}
  error: {type: [string, "null"], description: "Why the decision could not take effect, or why on_decision failed."}
  for_task: {type: boolean, description: The approval of a permission holds for the rest of its task.}
  sent_back: {type: boolean, description: The approved change did not land and has gone back to its agent.}
allOf:
  - if: {properties: {record: {const: decision}}}
    then: {required: [decision, kind, note, release, effective_at, digest, manifest]}
    else: {required: [of]}
  - {if: {properties: {record: {const: changed}}}, then: {required: [changes]}}
  - {if: {properties: {record: {const: applied}}}, then: {required: [notify]}}
  - {if: {properties: {record: {const: failed}}}, then: {required: [error], properties: {error: {type: string}}}}
$defs:
  passage:
    type: object
    required: [file, line, quote]
    properties:
      file: {type: string}
      line: {type: integer, minimum: 0, description: Zero stands for the whole file.}
      quote: {type: string}
  name: {type: string, pattern: '^[^./\\][^/\\]*$', maxLength: 229,
    description: "At most 200 bytes, before the suffixes of a revision, an edit and a stop."}
  name_or_null: {type: [string, "null"], pattern: '^[^./\\][^/\\]*$', maxLength: 229}
  texts: {type: array, items: {type: string}}
  sha256: {type: string, pattern: "^[0-9a-f]{64}$"}
  sha256_or_null: {type: [string, "null"], pattern: "^[0-9a-f]{64}$"}
  time: {type: string, format: date-time}
