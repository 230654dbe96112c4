$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie signing settings
description: How decisions are signed and checked, in signing.toml in the user's configuration folder.
type: object
additionalProperties: false
properties:
  key: {type: string, description: The path of the SSH key that signs this user's decisions.}
  signers: {type: string, default: allowed_signers,
    description: The path of an allowed_signers file. The default is the one beside signing.toml.}
  owners: {$ref: "#/$defs/texts", description: The names of the owners.}
$defs:
  texts: {type: array, items: {type: string}}
