$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie attempt state
description: What the dispatcher says about an attempt, in orchestration/tasks/ID/state.json.
type: object
required: [state]
properties:
  sophie_format: {const: 1, description: "Without it, service, gate, cause and findings are not read."}
  request_id: {$ref: "#/$defs/name_or_null"}
  state: {enum: [queued, running, verifying, succeeded, waiting, failed]}
  agent: {$ref: "#/$defs/name_or_null"}
  task_id: {$ref: "#/$defs/name"}
  started_at: {$ref: "#/$defs/time_or_null"}
  updated_at: {$ref: "#/$defs/time_or_null"}
  exit_code: {type: [integer, "null"], description: A negative one is read as a signal.}
  signal: {type: [integer, "null"], description: The signal that ended the worker.}
  session_id: {type: [string, "null"], description: The session of the agent's program.}
  input_tokens: {type: [integer, "null"], minimum: 0, description: With the cached ones.}
  cached_tokens: {type: [integer, "null"], minimum: 0}
  output_tokens: {type: [integer, "null"], minimum: 0}
  cost_usd: {type: [number, "null"], minimum: 0}
  service:
    description: What Sophie's own supervisor notes.
    type: object
    properties:
      runner: {$ref: "#/$defs/name_or_null"}
      metered: {type: boolean, description: The runner's work may cost something.}
      sandboxed: {type: boolean, description: The worker ran in the sandbox.}
      notices: {$ref: "#/$defs/texts", description: What the program said beside its answer.}
      session_of: {$ref: "#/$defs/name", description: The attempt that began the session and keeps its running totals.}
      folder: {type: string, description: The project folder that it worked in.}
      project:
        description: What Sophie found in that folder after the run.
        type: object
        required: [project, attempt, in_worktree]
        properties:
          project: {$ref: "#/$defs/name"}
          attempt: {$ref: "#/$defs/name", description: The attempt that has the diff and check.log.}
          in_worktree: {type: boolean}
          change:
            description: What an approval lands.
            type: object
            required: [base, tree, land]
            properties:
              base: {type: string, description: The commit that the change is made on.}
              tree: {type: string, description: The git tree that was checked.}
              land: {enum: [apply, merge, branch]}
              target: {type: [string, "null"], description: The branch that the task began from.}
          check:
            type: object
            required: [command]
            properties:
              command: {type: string}
              exit_code: {type: [integer, "null"], description: Null if it did not run to its end.}
          warnings:
            type: array
            items:
              type: object
              required: [kind, paths]
              properties:
                kind: {enum: [conflict_markers, changed_check, changed_tests, added_tests, submodules, rewritten_by_check]}
                paths: {$ref: "#/$defs/texts"}
          moved_refs:
            description: HEAD and the branches that changed while the agent worked in place.
            type: array
            items:
              type: object
              required: [name, before]
              properties:
                name: {type: string}
                before: {type: string}
                after: {type: [string, "null"], description: Null if it was deleted.}
      retries: {type: integer, minimum: 0, maximum: 255, description: How many retries in a row have led to it.}
      retry_at: {$ref: "#/$defs/time", description: "A new request tries it again, no sooner than this."}
      retry_resumes: {type: boolean, description: "Tools were used, so the retry may only go on in the same session."}
      in_place_of: {$ref: "#/$defs/name", description: The paused runner whose fallback this runner is.}
      limit:
        description: The rest that the whole runner takes after a rate limit or an outage.
        type: object
        required: [until, estimated]
        properties:
          until: {$ref: "#/$defs/time"}
          estimated: {type: boolean, description: The provider named no time.}
      remote:
        description: The worker on another machine that it was given to.
        type: object
        required: [worker, key, tag, order]
        properties:
          worker: {$ref: "#/$defs/name"}
          key: {type: string, description: The public NKey that signs that worker's reports on it.}
          tag: {type: string, description: Stands for the attempt on the server.}
          order: {type: string, description: The SHA-256 of what was sent.}
      blocks:
        description: The other work that waits for the decision on its hold.
        type: object
        minProperties: 1
        maxProperties: 1
        properties:
          runner: {$ref: "#/$defs/name"}
          day: {type: string, format: date}
          task: {$ref: "#/$defs/name"}
          goal: {$ref: "#/$defs/name"}
  gate: {enum: [pass, rework, ask-back, exit, null], description: The result of the evidence gate.}
  cause:
    description: Why it did not succeed.
    enum: [cancelled, superseded, refused, not_started, timeout, lost, no_answer, bad_answer, reported, mismatch,
      unsupported, login, quota, unavailable, api_error, turn_limit, cut_short, denied, budget, manual, expired,
      too_large, check_failed, null]
  error: {type: [string, "null"], description: "The particulars of the cause, such as the system's own message."}
  findings:
    description: What was found in a step's work when it was handed in.
    type: object
    properties:
      stops: {type: array, items: {$ref: "#/$defs/stop"}, description: The stop conditions that it meets.}
      triggers: {type: array, items: {$ref: "#/$defs/trigger"}, description: What calls for a review.}
      fault:
        description: What the gate failed it for, or what a review found wrong.
        type: [object, "null"]
        required: [kind, key]
        properties:
          kind: {$ref: "#/$defs/fault_kind"}
          key: {type: string, description: Two failures with the same kind and key are for the same reason.}
      files:
        description: The hash of each artifact, by its name.
        type: object
        additionalProperties: {$ref: "#/$defs/sha256"}
  unread: {type: boolean, description: "On a task's intake: the task has finished, and nobody has looked at it."}
$defs:
  name: {type: string, pattern: '^[^./\\][^/\\]*$', maxLength: 229,
    description: "At most 200 bytes, before the suffixes of a revision, an edit and a stop."}
  name_or_null: {type: [string, "null"], pattern: '^[^./\\][^/\\]*$', maxLength: 229}
  texts: {type: array, items: {type: string}}
  sha256: {type: string, pattern: "^[0-9a-f]{64}$"}
  time: {type: string, format: date-time}
  time_or_null: {type: [string, "null"], format: date-time}
  trigger: {enum: [customer, public, judgement, thin_evidence, sensitive, changes]}
  stop:
    type: object
    required: [condition, seen]
    properties:
      condition:
        enum: [required_input_missing, source_unavailable_or_unverifiable,
          customer_sensitive_data_detected_without_approval, external_send_or_publish_requested,
          price_contract_deadline_commitment_detected, tool_requires_login_payment_or_permission_change,
          output_would_make_unverified_claim, task_scope_exceeds_agent_contract, security_or_privacy_boundary_unclear,
          deletion_or_payment_made_without_approval]
      seen: {type: string, description: "Where it was met, and the words that show it."}
  fault_kind: {enum: [format, evidence, mismatch, own_check, question, review, check]}
