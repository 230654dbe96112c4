$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie registry
description: The agents and the routes, in registry.json, registry.yaml or registry.yml.
type: [object, array]
items: {$ref: "#/$defs/agent", description: "In JSON, a bare list is the agents."}
properties:
  agents:
    description: A list, or a map by name. The agents grace and archie exist without being listed.
    type: [array, object, string, "null"]
    items: {$ref: "#/$defs/agent", anyOf: [{required: [name]}, {required: [id]}]}
    additionalProperties: {$ref: "#/$defs/agent"}
  routes:
    description: A list, or a map by id.
    type: [array, object, "null"]
    items: {$ref: "#/$defs/route", anyOf: [{required: [id]}, {required: [name]}]}
    additionalProperties: {$ref: "#/$defs/route"}
$defs:
  agent:
    type: [object, string, "null"]
    properties:
      name: {type: string, description: "Its handle, or an alias where there is an id too."}
      id: {$ref: "#/$defs/name"}
      display_name: {type: string}
      aliases: {$ref: "#/$defs/words"}
      description: {type: string}
      runner: {$ref: "#/$defs/name", description: A runner in sophie.toml or a built-in one.}
      profile: {type: string, description: "Its Hermes profile, Claude Code agent or Codex profile."}
      slots: {type: integer, minimum: 1, maximum: 65535, description: Its own dispatch.slots_per_agent.}
      reviewer: {$ref: "#/$defs/name", description: The agent that reviews what it builds.}
      intent_hints: {$ref: "#/$defs/words", description: Words that send a request to it.}
      capabilities: {$ref: "#/$defs/capabilities"}
      skills: {$ref: "#/$defs/words"}
      role: {$ref: "#/$defs/words", description: Stands in for missing hints.}
      tags: {$ref: "#/$defs/words", description: Stand in for missing hints.}
      task_types: {$ref: "#/$defs/words", description: Stand in for missing hints.}
      capability_tags: {$ref: "#/$defs/words", description: Stand in for missing hints.}
  route:
    type: object
    required: [primary]
    properties:
      id: {$ref: "#/$defs/name"}
      name: {type: string, description: "The id, if there is none."}
      primary: {$ref: "#/$defs/name", description: Its first agent.}
      then: {$ref: "#/$defs/words", description: The later agents in order. An entry such as nora|mason is a choice.}
      intent_hints: {$ref: "#/$defs/words", description: Words that send a request to it.}
      work: {$ref: "#/$defs/words",
        description: "Its kinds of work: collect, draft, review, file, or another of the policy's."}
      trigger: {type: string, description: What it is for.}
      output: {type: string, description: What it makes.}
      business_area: {type: string}
      audience: {type: string}
      template: {type: string, description: "A file of instructions, in which {goal} is the request."}
      evidence: {enum: [strict, advisory, "off"], description: What a failed evidence gate means.}
      approval_required: {type: boolean, default: false, description: The result needs a person's yes.}
      action: {type: string, description: The action in sophie.toml that an approval releases.}
      archive_to: {type: string, description: The wiki folder that the result is filed in.}
      suggest:
        description: The next step to offer once a task is finished.
        type: object
        required: [to, text]
        properties:
          to: {$ref: "#/$defs/name"}
          text: {type: string}
  name: {type: string, pattern: '^[^./\\][^/\\]*$', maxLength: 200, description: At most 200 bytes.}
  words: {type: [array, string], items: {type: string}, description: "A list, or one string with commas."}
  capabilities:
    description: Names such as shop.refund_order, entries with an id, or a map from names to hints.
    type: [array, object, string]
    additionalProperties: {type: [array, object, string, "null"]}
    items:
      type: [string, object]
      properties:
        id: {type: string}
        intent_hints: {$ref: "#/$defs/words"}
