$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie request
description: The header of orchestration/LANE/inbox/ID-request.md, in which every key is optional.
type: object
properties:
  sophie_format: {const: 1}
  request_id: {$ref: "#/$defs/name", description: Unique across lanes. The default is from the file's name.}
  goal_id: {$ref: "#/$defs/name", description: The goal that this is a revision of.}
  revision: {type: integer, minimum: 0}
  supersedes: {$ref: "#/$defs/name", description: The request that this one replaces.}
  task_id: {$ref: "#/$defs/name"}
  agent: {$ref: "#/$defs/name"}
  route: {$ref: "#/$defs/name"}
  lane: {$ref: "#/$defs/name", description: "For an operator's edit, the lane of the work that it edits."}
  title: {type: string, description: "The default is the first heading, then the first line."}
  inputs: {$ref: "#/$defs/texts", description: "Files to read, relative to the workspace."}
  created_at: {type: string, format: date-time, description: Orders the inbox.}
  due_date: {type: string, format: date}
  risk_level: {enum: [low, medium, high]}
  approval_required: {type: boolean, description: The result needs a person's yes.}
  approval_required_items: {$ref: "#/$defs/texts", description: What needs a yes. Any entry asks for approval.}
  sample: {type: boolean, description: It is one of the demo's samples.}
  body_sha256: {$ref: "#/$defs/sha256",
    description: "Of the normalised body, by which a repeated registration is known."}
  sophie_ticket: {$ref: "#/$defs/ticket"}
$defs:
  ticket:
    description: All that is needed to judge the attempt, as one line of JSON. Only Sophie writes it.
    type: object
    required: [part]
    properties:
      part:
        description: A step or an action is run. The others are records, which nothing runs.
        enum: [intake, step, check, result, action, proposal]
      after: {$ref: "#/$defs/names", description: The attempts that it builds on.}
      contract_sha256: {$ref: "#/$defs/sha256", description: "Intake: of contract.yaml as it was taken in."}
      why:
        description: "Intake: why the task went where it did, in English and in Korean."
        type: array
        items: {type: string}
        minItems: 2
        maxItems: 2
      choices: {type: [array, "null"], items: {type: string}, description: "Intake: who could take it, if unclear."}
      flaw: {type: [string, "null"], description: "Intake: why an edit or an answer could not be taken in."}
      guards: {type: array, items: {$ref: "#/$defs/guard"}, description: "Intake: why it needs a yes before it runs."}
      stops: {type: array, items: {$ref: "#/$defs/stop"}, description: "Intake: the stop conditions that it meets."}
      triggers: {type: array, items: {$ref: "#/$defs/trigger"}, description: "Intake: what calls for a review."}
      steps: {type: array, items: {$ref: "#/$defs/step"}, description: "Intake: the plan, with the added reviews."}
      approved_guards: {type: array, description: "Intake: those of the guards that were approved while it waited."}
      awaits_reading: {type: boolean, description: "Intake: whether the hub's model is still to read the request."}
      kept_guards: {type: array, description: "Intake: those of the guards that its words do not raise."}
      question: {type: string, description: "Intake: what the hub's model asks about the request."}
      runner: {type: string, description: "Step: the runner that serves it in place of its agent's own."}
      waits_for: {$ref: "#/$defs/name", description: "Intake: the task that has to end before this one starts."}
      step: {$ref: "#/$defs/name", description: "Step: its id in the plan."}
      kind: {enum: [build, ask, review, archive], description: "Step: what it does."}
      evidence: {enum: [strict, advisory, "off"], description: "Step: what a failed evidence gate means."}
      by_rules: {type: boolean, description: "Step: the review is by Sophie's rules, whatever the agent's runner."}
      outward: {type: boolean, description: "Step: the task is bound for outside."}
      can_ask: {type: boolean, description: "Step: another step takes its questions."}
      granted: {type: array, items: {$ref: "#/$defs/act"}, description: "Step: the acts that a person has allowed."}
      faults: {type: array, items: {$ref: "#/$defs/fault"},
        description: "Step: why each earlier revision was sent back."}
      subjects: {$ref: "#/$defs/names", description: "Check or result: the attempts whose work it puts forward."}
      verdict:
        description: "Check or result: the review's verdict. A result has one only if its last review did not pass."
        enum: [pass, revise_required, hold, escalate, null]
      limit:
        description: "Check: why a loop of rework was left."
        type: [object, "null"]
        required: [kind, count, same]
        properties:
          kind: {$ref: "#/$defs/fault_kind"}
          count: {type: integer, minimum: 1}
          same: {type: boolean, description: The failures that are counted were for one reason.}
      action:
        description: "Result: what an approval releases."
        type: [object, "null"]
        required: [name, command]
        properties:
          name: {type: string}
          command: {$ref: "#/$defs/texts"}
      project: {type: object, description: "Result: the last step's service.project, whose change an approval lands."}
      checked:
        description: "Result: the hash of each file as it was handed in, by its name."
        type: object
        additionalProperties: {$ref: "#/$defs/sha256"}
      name: {type: string, description: "Action: its name in sophie.toml."}
      command: {$ref: "#/$defs/texts",
        description: "Action: its program and arguments as they were put up for approval."}
      of: {enum: [soul, ask], description: "Proposal: a SOUL.md to deploy, or a question for a person."}
      profile: {type: string, description: "Soul: the Hermes profile."}
      path: {type: string, description: "Soul: the live file."}
      page: {type: string, description: "Soul: the wiki's page that the new text is from."}
      old_sha256: {$ref: "#/$defs/sha256_or_null", description: "Soul: of the live file, or null if there is none."}
      new_sha256: {$ref: "#/$defs/sha256", description: "Soul: of the new text."}
      expires_at: {$ref: "#/$defs/time_or_null", description: "Ask: when the question lapses."}
      links: {type: object, additionalProperties: {type: string},
        description: "Ask: each path that was given through a link, with the path that it led to."}
    allOf:
      - if: {properties: {part: {const: intake}}}
        then: {required: [contract_sha256, why, guards, stops, triggers, steps]}
      - if: {properties: {part: {const: step}}}
        then: {required: [step, kind, evidence, by_rules, outward, can_ask, granted, faults]}
      - {if: {properties: {part: {const: check}}}, then: {required: [subjects, verdict]}}
      - {if: {properties: {part: {const: result}}}, then: {required: [subjects, checked]}}
      - {if: {properties: {part: {const: action}}}, then: {required: [name, command]}}
      - {if: {properties: {part: {const: proposal}}}, then: {required: [of]}}
      - if: {required: [of], properties: {of: {const: soul}}}
        then: {required: [profile, path, page, new_sha256]}
  guard:
    type: object
    required: [kind]
    properties:
      kind: {enum: [capability, act, unclear, crossing]}
      capability: {type: string}
      act: {$ref: "#/$defs/act"}
      words: {type: string, description: The words of the request that ask for the act.}
      project: {type: string, description: A project with guarded capabilities that the request could mean.}
      from: {type: string, description: The project whose worker asks.}
      to: {type: string, description: The project that it asks.}
    allOf:
      - {if: {properties: {kind: {const: capability}}}, then: {required: [capability]}}
      - {if: {properties: {kind: {const: act}}}, then: {required: [act, words]}}
      - {if: {properties: {kind: {const: unclear}}}, then: {required: [project]}}
      - {if: {properties: {kind: {const: crossing}}}, then: {required: [from, to]}}
  step:
    type: object
    required: [id, kind]
    properties:
      id: {$ref: "#/$defs/name"}
      kind: {enum: [build, ask, review, archive]}
      agent: {$ref: "#/$defs/name"}
      after: {$ref: "#/$defs/names", description: The steps that it waits for.}
      purpose: {type: string}
      input: {type: string, description: In words. Files are in input_paths.}
      input_paths: {$ref: "#/$defs/texts"}
      output: {type: string}
      scope: {type: string}
      forbidden: {type: string}
      done_when: {type: string}
      evidence: {enum: [strict, advisory, "off"]}
      reviews: {$ref: "#/$defs/name", description: The step that this review sends back.}
      asks: {$ref: "#/$defs/name", description: The step that takes this one's questions first.}
      when: {enum: [always, asked, triggered], default: always}
      by_rules: {type: boolean, description: "The review is by Sophie's rules, whatever the agent's runner."}
  fault:
    type: object
    required: [kind, key]
    properties:
      kind: {$ref: "#/$defs/fault_kind"}
      key: {type: string, description: Two failures with the same kind and key are for the same reason.}
  name: {type: string, pattern: '^[^./\\][^/\\]*$', maxLength: 229,
    description: "At most 200 bytes, before the suffixes of a revision, an edit and a stop."}
  names: {type: array, items: {$ref: "#/$defs/name"}}
  texts: {type: array, items: {type: string}}
  sha256: {type: string, pattern: "^[0-9a-f]{64}$"}
  sha256_or_null: {type: [string, "null"], pattern: "^[0-9a-f]{64}$"}
  time_or_null: {type: [string, "null"], format: date-time}
  act: {enum: [send, commit, customer_data, pay, destroy, secret, controls]}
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
