$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie settings
description: A workspace's settings, in sophie.toml, which is the only file that names commands to run.
type: object
additionalProperties: false
properties:
  lang: {enum: [en, ko], description: "The language for those who have chosen none. `init --lang` sets it."}
  dispatch:
    type: object
    additionalProperties: false
    properties:
      lanes: {$ref: "#/$defs/names", default: [main], description: The lanes that Sophie runs. It watches the others.}
      slots: {$ref: "#/$defs/count", default: 2, description: "Attempts at once, across all dispatchers."}
      slots_per_agent: {$ref: "#/$defs/count", description: Attempts at once for each agent.}
      timeout: {$ref: "#/$defs/span", default: 30m, description: How long an attempt may run.}
      agent: {$ref: "#/$defs/name", description: Takes a request that names no agent.}
      runner: {$ref: "#/$defs/name", description: Serves an agent that names no runner.}
      sandbox: {type: boolean, description: Whether workers run in the sandbox. It is the default for runners.}
      isolation: {enum: [in-place, worktree], default: in-place, description: Where projects are worked on.}
      max_log_mb: {$ref: "#/$defs/count", default: 16, description: "The size of an attempt's log, in MiB."}
      retries: {type: integer, minimum: 0, maximum: 20, default: 3,
        description: How often a passing fault is tried again.}
      retry_after: {$ref: "#/$defs/span", default: 30s,
        description: The wait before the first retry. It doubles with each.}
  runners: {type: object, propertyNames: {$ref: "#/$defs/name"}, additionalProperties: {$ref: "#/$defs/runner"}}
  lanes:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        register: {$ref: "#/$defs/command", description: Takes rework in place of the lane's inbox.}
        on_decision: {$ref: "#/$defs/command", description: Gets each applied decision as JSON on standard input.}
        timeout: {$ref: "#/$defs/span", default: 60s, description: For each of the two commands.}
  projects:
    description: The code projects, by their ids in projects.yaml.
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        setup: {$ref: "#/$defs/command", description: Runs once in each new worktree.}
        check: {$ref: "#/$defs/command", description: Sophie runs it on the tree that is put up for approval.}
        land: {enum: [apply, merge, branch], default: apply, description: How an approved change reaches the project.}
  actions:
    description: What an approval can release, by name.
    type: object
    additionalProperties:
      type: object
      required: [command]
      additionalProperties: false
      properties:
        command: {$ref: "#/$defs/command"}
        timeout: {$ref: "#/$defs/span", description: The default is dispatch.timeout.}
        unattended: {type: boolean, default: false, description: A schedule may run it with no approval.}
  budget:
    description: Once one of these is spent, new work waits for a person.
    type: object
    additionalProperties: false
    properties:
      task_usd: {$ref: "#/$defs/money"}
      day_usd: {$ref: "#/$defs/money"}
      task_tokens: {$ref: "#/$defs/tokens"}
      day_tokens: {$ref: "#/$defs/tokens"}
  notify:
    type: object
    required: [command]
    additionalProperties: false
    properties:
      command: {$ref: "#/$defs/command", description: "Gets each new hold, escalation and finished task as JSON."}
      timeout: {$ref: "#/$defs/span", default: 30s}
  approval:
    type: object
    additionalProperties: false
    properties:
      undo: {$ref: "#/$defs/span", default: 5s, description: How long a decision made in the console can be taken back.}
      expires: {$ref: "#/$defs/span", description: How long an approval lasts.}
  hub:
    type: object
    additionalProperties: false
    properties:
      runner: {type: string, description: The runner whose model reads requests and sums up results.}
      timeout: {$ref: "#/$defs/span", default: 90s, description: How long that model may take over one answer.}
      max_depth: {$ref: "#/$defs/count", default: 3,
        description: A task delegated this many times over waits for a person.}
      breaker_failures: {$ref: "#/$defs/count", default: 5,
        description: The failures in a row that open an agent's breaker.}
      breaker_cooldown: {$ref: "#/$defs/span", default: 60s,
        description: How long an open breaker keeps its steps queued.}
  evidence:
    type: object
    additionalProperties: false
    properties:
      fetch: {type: boolean, default: false, description: Fetch the public URLs that agents cite or give.}
      judge: {type: string, description: 'What checks the meaning of claims: the name of a runner, or "local".'}
      judge_timeout: {$ref: "#/$defs/span", default: 5m, description: For the judging of one attempt.}
      judge_model: {type: string, description: "The folder with the local judge's model, in place of the installed one."}
  review:
    type: object
    additionalProperties: false
    properties:
      use_model: {type: boolean, default: false, description: Grace takes the default runner when that is a model.}
  wiki:
    type: object
    additionalProperties: false
    properties:
      omw: {type: boolean, default: true, description: The archive gate uses oh-my-wiki where that is installed.}
      command: {$ref: "#/$defs/command", default: [omw], description: How oh-my-wiki is started.}
      timeout: {$ref: "#/$defs/span", default: 60s, description: For each call of it.}
      soul: {type: string, description: "The page of a profile's soul, with {profile} for its name."}
  memory:
    type: object
    additionalProperties: false
    properties:
      pack_bytes: {type: integer, minimum: 0, default: 16000,
        description: The most that a context pack adds to a prompt. With 0 there are none.}
      archive_after: {$ref: "#/$defs/span", default: 7d, description: The age at which a journal entry is archived.}
      archive_above: {$ref: "#/$defs/count", default: 30,
        description: A journal with more entries is archived when one is added.}
$defs:
  runner:
    type: object
    additionalProperties: false
    properties:
      kind: {enum: [hermes, claude, codex, acp, manual], description: "The default is its name, if it has no command."}
      command: {$ref: "#/$defs/command", description: "The worker, or with a kind what stands in for that program."}
      args: {$ref: "#/$defs/texts", description: Further arguments.}
      timeout: {$ref: "#/$defs/span", description: The default is dispatch.timeout.}
      sandbox: {type: boolean, description: Its workers run in the sandbox. The default is dispatch.sandbox.}
      writable: {$ref: "#/$defs/texts", description: Paths that a sandboxed worker may also write.}
      ask_permission: {type: boolean, default: false, description: Claude Code's permission prompts become holds.}
      url: {type: string, pattern: '^https?://[^\s/@]+(/\S*)?$', description: An OpenAI-compatible endpoint.}
      key_env: {type: string, pattern: "^[A-Za-z0-9_]+$", description: The name of the variable that holds the key.}
      model: {type: string}
      mode: {type: string, description: "The mode of an ACP agent's session."}
      max_turns: {$ref: "#/$defs/count", description: For Hermes and Claude Code.}
      max_tokens: {$ref: "#/$defs/tokens", description: The longest reply of an endpoint.}
      stall_timeout: {$ref: "#/$defs/span", description: How long an endpoint or an ACP agent may be silent.}
      price:
        description: Dollars for a million tokens, where the runner reports no cost.
        type: object
        required: [input, output]
        additionalProperties: false
        properties:
          input: {$ref: "#/$defs/money"}
          output: {$ref: "#/$defs/money"}
          cached: {$ref: "#/$defs/money", description: The default is the price of input.}
      fallback: {$ref: "#/$defs/name", description: The runner that takes its work while it is paused or rests.}
      nats: {type: string, description: The NATS server through which workers on other machines serve it.}
      remote_runner: {$ref: "#/$defs/name", description: What those workers call it. The default is its own name.}
      remote_slots: {$ref: "#/$defs/count", default: 16, description: Attempts with its workers or on offer at once.}
      lost_after: {$ref: "#/$defs/span", default: 30s, description: A worker that is silent for so long has vanished.}
      nats_creds: {type: string, description: "A NATS credentials file, or a file with an NKey seed."}
      nats_ca: {type: string, description: The certificate of the authority that signed the server's.}
      nats_cert: {type: string, description: A client certificate.}
      nats_key: {type: string, description: The key of that certificate.}
  command:
    description: A program and its arguments. No shell sees it.
    type: array
    items: {type: string}
    minItems: 1
  count: {type: integer, minimum: 1, maximum: 65535}
  span: {type: [string, number], minimum: 0, description: "Such as 30s, 1h 30m or 7d. A bare number is seconds."}
  money: {type: [number, string], minimum: 0, description: US dollars.}
  tokens: {type: [integer, string], minimum: 0, description: "A number of tokens, such as 1200, 200k or 1.5M."}
  name: {type: string, pattern: '^[^./\\][^/\\]*$', maxLength: 200, description: At most 200 bytes.}
  names: {type: array, items: {$ref: "#/$defs/name"}}
  texts: {type: array, items: {type: string}}
