$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie policy
description: A workspace's changes to the word lists for routing and risks, in policy.toml.
type: object
additionalProperties: false
properties:
  verbs: {$ref: "#/$defs/lists", description: "The verbs in the names of capabilities, with their synonyms."}
  nouns: {$ref: "#/$defs/lists", description: "The other words in those names, with their synonyms."}
  work: {$ref: "#/$defs/lists", description: The verbs of each kind of work that a route may name.}
  work_signs: {$ref: "#/$defs/lists",
    description: Words that keep a kind of work in the running whichever verb is used.}
  acts: {$ref: "#/$defs/lists", description: The verbs of the acts that need a yes. A list's name starts with its act.}
  act_objects: {$ref: "#/$defs/lists",
    description: Words without which the list of the same name in acts does not count.}
  cues: {$ref: "#/$defs/lists", description: "Words that show how a sentence is meant: questions, refusals and idioms."}
  forms: {$ref: "#/$defs/lists", description: "Pieces of grammar, which are compared as they stand."}
  triggers: {$ref: "#/$defs/lists", description: Words that call for a review.}
  stops: {$ref: "#/$defs/lists", description: Words that meet a stop condition.}
  review: {$ref: "#/$defs/lists", description: Words that the review by rules looks for.}
  patterns: {$ref: "#/$defs/lists", description: Regular expressions that count as the words of the same list do.}
$defs:
  lists:
    type: object
    additionalProperties:
      description: Entries to add to the list of this name. One that starts with a hyphen is taken out.
      type: array
      items: {type: string}
