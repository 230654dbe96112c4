$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie personal settings
description: A user's own settings, in config.toml in the configuration folder.
type: object
additionalProperties: false
properties:
  lang: {enum: [en, ko], description: The default is by the locale.}
  theme:
    description: Auto suits light and dark backgrounds, and terminal uses the terminal's sixteen colours.
    enum: [auto, terminal, none]
    default: auto
  bell: {type: boolean, default: true, description: Ring when a hold is raised.}
  mouse: {type: boolean, default: true}
  keys:
    description: For a command of the console, the keys that replace its own.
    type: object
    additionalProperties: false
    properties:
      approve: {$ref: "#/$defs/keys"}
      rework: {$ref: "#/$defs/keys"}
      escalate: {$ref: "#/$defs/keys"}
      reject: {$ref: "#/$defs/keys"}
      dismiss: {$ref: "#/$defs/keys"}
      undo: {$ref: "#/$defs/keys"}
      mark: {$ref: "#/$defs/keys"}
      dismiss_past: {$ref: "#/$defs/keys"}
      lesson: {$ref: "#/$defs/keys"}
      zoom: {$ref: "#/$defs/keys"}
      source: {$ref: "#/$defs/keys"}
      copy: {$ref: "#/$defs/keys"}
      open: {$ref: "#/$defs/keys"}
      edit: {$ref: "#/$defs/keys"}
      cancel: {$ref: "#/$defs/keys"}
      new_task: {$ref: "#/$defs/keys"}
      follow_up: {$ref: "#/$defs/keys"}
      suggested: {$ref: "#/$defs/keys"}
      retry: {$ref: "#/$defs/keys"}
      resend: {$ref: "#/$defs/keys"}
      pause: {$ref: "#/$defs/keys"}
      trust: {$ref: "#/$defs/keys"}
      down: {$ref: "#/$defs/keys"}
      up: {$ref: "#/$defs/keys"}
      right: {$ref: "#/$defs/keys"}
      left: {$ref: "#/$defs/keys"}
      next_pane: {$ref: "#/$defs/keys"}
      previous_pane: {$ref: "#/$defs/keys"}
      first: {$ref: "#/$defs/keys"}
      last: {$ref: "#/$defs/keys"}
      page_down: {$ref: "#/$defs/keys"}
      page_up: {$ref: "#/$defs/keys"}
      scroll_down: {$ref: "#/$defs/keys"}
      scroll_up: {$ref: "#/$defs/keys"}
      next_tab: {$ref: "#/$defs/keys"}
      previous_tab: {$ref: "#/$defs/keys"}
      next_part: {$ref: "#/$defs/keys"}
      previous_part: {$ref: "#/$defs/keys"}
      actions: {$ref: "#/$defs/keys"}
      triage: {$ref: "#/$defs/keys"}
      tasks: {$ref: "#/$defs/keys"}
      routing: {$ref: "#/$defs/keys"}
      memory: {$ref: "#/$defs/keys"}
      schedule: {$ref: "#/$defs/keys"}
      audit: {$ref: "#/$defs/keys"}
      filter: {$ref: "#/$defs/keys"}
      palette: {$ref: "#/$defs/keys"}
      help: {$ref: "#/$defs/keys"}
      back: {$ref: "#/$defs/keys"}
      language: {$ref: "#/$defs/keys"}
      refresh: {$ref: "#/$defs/keys"}
      suspend: {$ref: "#/$defs/keys"}
      quit: {$ref: "#/$defs/keys"}
$defs:
  keys: {type: array, items: {type: string}, description: "Keys such as a, ctrl-y or f2."}
