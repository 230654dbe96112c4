$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie schedule
description: What to start and when, in cron/NAME.toml.
type: object
required: [schedule]
anyOf: [{required: [task]}, {required: [action]}]
dependentRequired: {to: [task], inputs: [task]}
additionalProperties: false
properties:
  schedule: {type: string, description: "Minute, hour, day, month and weekday, or a name such as @daily."}
  timezone: {type: string, description: An IANA name. The default is the machine's.}
  task: {type: string, description: "The request, which is routed and guarded like any other task."}
  to: {type: string, description: "The agent, project or route that takes the task."}
  inputs: {$ref: "#/$defs/words", description: Files for the task to read.}
  action: {type: string, description: "With a task, what its approval releases. Alone, an unattended action to run."}
  enabled: {type: boolean, default: true}
$defs:
  words: {type: [array, string], items: {type: string}, description: "A list, or one string with commas."}
