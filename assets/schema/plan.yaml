$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie plan
description: The graph of at most 64 steps that sophie submit --plan takes, as YAML or JSON.
type: [object, array]
items: {$ref: "#/$defs/step"}
maxItems: 64
additionalProperties: false
properties:
  steps: {$ref: "#/$defs/steps"}
  children: {$ref: "#/$defs/steps",
    description: "In place of steps, it makes a work tree, whose leaves must be complete."}
  edges:
    type: array
    items:
      description: A chain such as "a -> b, c" or "b -> a [rework]", or a map.
      type: [string, object]
      required: [from, to]
      additionalProperties: false
      properties:
        from: {$ref: "#/$defs/text_or_list"}
        to: {$ref: "#/$defs/text_or_list"}
        label: {type: string, description: One that starts with rework or ask-back makes it that kind of edge.}
  name: {type: string}
  agent: {type: string, description: "Like the keys below, it holds for each step that has none of its own."}
  kind: {enum: [build, ask, review, archive]}
  purpose: {$ref: "#/$defs/text_or_list", description: Only a work tree passes it on.}
  goal: {$ref: "#/$defs/text_or_list", description: The same as purpose.}
  input: {$ref: "#/$defs/text_or_list"}
  input_paths: {$ref: "#/$defs/text_or_list"}
  output: {$ref: "#/$defs/text_or_list", description: Only a work tree passes it on.}
  scope: {$ref: "#/$defs/text_or_list"}
  forbidden: {$ref: "#/$defs/text_or_list"}
  done_when: {$ref: "#/$defs/text_or_list"}
  evidence: {enum: [strict, advisory, "off"]}
  note: {description: Not read.}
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
  text_or_list: {type: [string, array], items: {type: string}}
