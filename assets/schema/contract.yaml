$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie task contract
description: What a task is to do, who does it and how it is checked, in workspace/jobs/TASK/contract.yaml.
type: object
additionalProperties: false
dependentSchemas: {task_contract: {maxProperties: 1}}
properties:
  task_contract: {$ref: "#", description: Sophie writes the other keys under this one. They may also stand at the top.}
  task_id: {$ref: "#/$defs/name_or_null", description: The default is made from the day and the goal.}
  requested_by: {type: [string, "null"]}
  request_source: {type: [string, "null"], description: "Where it came in, such as cli or console."}
  business_area: {type: [string, "null"]}
  goal: {type: string, description: "The request, of at most 64 KiB. A task needs one."}
  target_audience: {type: [string, "null"]}
  client: {type: [string, "null"], description: Whose work it is. Only that client's tasks are given it as memory.}
  confidential: {type: boolean, description: Keeps the work out of the prompts of all tasks but its follow-ups.}
  runner: {type: [string, "null"], description: The runner that serves the task's agent in place of its own.}
  context: {$ref: "#/$defs/list"}
  input_paths: {$ref: "#/$defs/list"}
  input_urls: {$ref: "#/$defs/list", description: Told to the agents. Nothing is fetched.}
  expected_output: {$ref: "#/$defs/list"}
  assigned_profile: {$ref: "#/$defs/name_or_null",
    description: The agent or project that takes it. Null leaves it to routing.}
  route: {$ref: "#/$defs/name_or_null"}
  capability: {type: [string, "null"]}
  route_type: {enum: [single, sequential, parallel_review, approval_only, null]}
  then: {$ref: "#/$defs/list", description: The agents that follow the first. Null leaves them to the route.}
  reviewers: {$ref: "#/$defs/list", description: The agents who each review the work on their own.}
  due_date: {type: [string, "null"], format: date}
  authority:
    description: Told to the agents.
    type: [object, "null"]
    additionalProperties: false
    properties:
      automatic_allowed: {$ref: "#/$defs/list"}
      approval_required: {$ref: "#/$defs/list"}
      forbidden: {$ref: "#/$defs/list"}
  verification: {$ref: "#/$defs/list", description: The done-when of its steps.}
  evidence: {enum: [strict, advisory, "off", null], description: What a failed evidence gate means.}
  risk_level: {enum: [low, medium, high, null], description: Sorts its holds.}
  approval_required: {type: [boolean, "null"], description: It ends in an approval hold.}
  action: {type: [string, "null"], description: The action in sophie.toml that an approval releases.}
  omw_expected_paths: {$ref: "#/$defs/list",
    description: The first is the wiki folder or page that the result is filed in.}
  stop_conditions: {$ref: "#/$defs/list", description: For the record. All nine are always checked.}
  follows: {$ref: "#/$defs/name_or_null", description: The task that this one follows up.}
  delegation_depth: {type: [integer, "null"], minimum: 0, description: The delegations between it and a person.}
  steps: {$ref: "#/$defs/steps"}
$defs:
  steps:
    description: A list of steps or of their names, or a map by name.
    type: [array, object]
    maxItems: 64
    maxProperties: 64
    items: {$ref: "#/$defs/step"}
    additionalProperties: {$ref: "#/$defs/step"}
  step:
    type: [object, string, "null"]
    additionalProperties: false
    properties:
      id: {type: string, description: "It is put in lower case, with hyphens between its words."}
      name: {type: string, description: "The id, if there is none. With both, an edge may use either."}
      agent: {type: string}
      kind:
        description: Without it, grace reviews, archie archives and any other agent builds.
        enum: [build, ask, review, archive]
      after: {$ref: "#/$defs/text_or_list", description: The steps that it waits for.}
      purpose: {$ref: "#/$defs/text_or_list", description: The default is the step's name.}
      goal: {$ref: "#/$defs/text_or_list", description: The same as purpose.}
      input: {$ref: "#/$defs/text_or_list", description: In words. Files are in input_paths.}
      input_paths: {$ref: "#/$defs/text_or_list"}
      output: {$ref: "#/$defs/text_or_list"}
      scope: {$ref: "#/$defs/text_or_list"}
      forbidden: {$ref: "#/$defs/text_or_list", description: It adds to what the branches above forbid.}
      done_when: {$ref: "#/$defs/text_or_list"}
      evidence: {enum: [strict, advisory, "off"], description: What a failed evidence gate means.}
      reviews: {$ref: "#/$defs/text_or_list", description: The step that this review sends back.}
      asks: {$ref: "#/$defs/text_or_list", description: The step that takes this one's questions first.}
      when:
        description: Asked runs a step only to take questions, and triggered a review only if the work meets a trigger.
        enum: [always, asked, triggered]
      note: {description: Not read.}
      children: {$ref: "#/$defs/steps", description: "Makes it a branch of a work tree, in which only the leaves run."}
      by_rules: {type: boolean, description: The review is by Sophie's rules. Only Sophie sets this.}
  name_or_null: {type: [string, "null"], pattern: '^[^./\\][^/\\]*$', maxLength: 200}
  text_or_list: {type: [string, array], items: {type: string}}
  list: {type: [array, string, "null"], items: {type: string}, description: One string is a list of one.}
