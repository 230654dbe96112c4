$schema: https://json-schema.org/draft/2020-12/schema
title: Sophie evidence gate record
description: What the evidence gate found in an attempt, in orchestration/tasks/ID/gate.json.
type: object
required: [sophie_format, digest, mode, result, next_action, format, risks, done_when, forbidden, open_questions,
  claims, artifacts]
properties:
  sophie_format: {const: 1}
  digest: {$ref: "#/$defs/sha256", description: "Of the files that were checked, as a decision on them would have it."}
  mode:
    description: >-
      Full checks a whole handoff page, step one without the task's five fields, evidence-only any Markdown that
      cites, and bare only cited claims.
    enum: [full, evidence-only, bare]
  result: {enum: [pass, rework, ask-back, exit]}
  next_action:
    type: object
    required: [kind]
    properties:
      kind: {enum: [review, mend_format, mend_claim, answer, decide]}
      line: {$ref: "#/$defs/line"}
      finding: {$ref: "#/$defs/finding"}
      question: {type: [string, "null"], description: The question to answer.}
      reason: {type: [string, "null"], description: Why the worker gave up.}
    allOf:
      - {if: {properties: {kind: {const: mend_format}}}, then: {required: [finding]}}
      - {if: {properties: {kind: {const: mend_claim}}}, then: {required: [line, finding]}}
  format: {type: array, items: {$ref: "#/$defs/finding"}, description: What is wrong with the form of the page.}
  risks:
    description: What a pass leaves open.
    type: array
    items:
      type: object
      required: [kind]
      properties:
        kind: {enum: [claim, own_rework]}
        file: {type: string, description: The page or the deliverable that the line is in.}
        line: {$ref: "#/$defs/line"}
        finding: {$ref: "#/$defs/finding"}
      if: {properties: {kind: {const: claim}}}
      then: {required: [line, finding]}
  done_when: {$ref: "#/$defs/texts", description: As the page states it.}
  forbidden: {$ref: "#/$defs/texts", description: As the page states it.}
  verdict: {enum: [pass, rework, ask-back, exit, null], description: The worker's own verdict.}
  open_questions: {$ref: "#/$defs/texts"}
  claims: {type: array, items: {$ref: "#/$defs/claim"}}
  artifacts:
    description: The artifacts that have values which no input holds.
    type: array
    items:
      type: object
      required: [name, unsourced]
      properties:
        name: {type: string}
        unsourced:
          type: array
          items:
            type: object
            required: [line, range, text]
            properties:
              line: {$ref: "#/$defs/line"}
              range: {$ref: "#/$defs/range", description: The value's bytes in that line.}
              text: {type: string}
$defs:
  claim:
    type: object
    required: [text, line, status, findings, values, citations]
    properties:
      text: {type: string, description: "Without its citations, and composed (NFC)."}
      line: {$ref: "#/$defs/line"}
      file: {type: [string, "null"], description: The page or the deliverable that it stands in.}
      status: {enum: [literal, wording-only, weak, unsupported, not-checked]}
      mark: {enum: [ok, doubt, wrong]}
      meaning: {enum: [confirmed, contradicted, not-stated, not-checked]}
      formula: {type: [string, "null"], description: "Of its wrong result, or else of its first computed value."}
      findings: {type: array, items: {$ref: "#/$defs/finding"}}
      values:
        type: array
        items:
          type: object
          required: [range, held]
          properties:
            range: {$ref: "#/$defs/range", description: The value's bytes in the claim's text.}
            held: {type: boolean, description: "Its lines hold the value, or what it is computed from."}
            formula: {type: string}
            right: {type: string, description: What the sources give in its place.}
      citations: {type: array, items: {$ref: "#/$defs/citation"}}
  citation:
    type: object
    required: [written, spans, kept]
    properties:
      written: {type: string, description: The citation as the page has it.}
      path: {type: [string, "null"], description: "Null for a file that was not opened, and for a URL that was not fetched."}
      spans: {type: array, items: {$ref: "#/$defs/span"}}
      kept:
        description: The cited lines as they were. Of a long citation, those that hold a value and the first others.
        type: array
        items:
          type: object
          required: [number, text, marks]
          properties:
            number: {$ref: "#/$defs/line"}
            text: {type: string, description: "Of a long line, the part around its first mark."}
            marks: {type: array, items: {$ref: "#/$defs/range"}, description: The bytes that hold a value of the claim.}
            place: {$ref: "#/$defs/document_place"}
            cells:
              description: Of a row in a document's table, the cells that bear on the claim.
              type: array
              items:
                type: object
                required: [row_header, column_header, text]
                properties:
                  place: {$ref: "#/$defs/document_place"}
                  row_header: {type: string}
                  column_header: {type: string}
                  unit_line: {type: string, description: The line that gives the table's scale.}
                  text: {type: string}
      sha256: {$ref: "#/$defs/sha256_or_null", description: "Of all the cited lines, kept or not."}
      supplied_from: {type: [string, "null"], description: The URL that the agent says it saved this excerpt from.}
      found: {type: boolean, description: "Sophie found these lines, and the writer did not cite them."}
      original_sha256: {$ref: "#/$defs/sha256", description: Of a document's own bytes.}
      cell: {$ref: "#/$defs/document_place", description: The cell that the writer cited.}
      fetched_at: {type: string, description: When Sophie fetched the URL whose snapshot this is.}
  finding:
    description: The kinds up to page_too_large are about the form of the page, and the rest about a claim.
    type: object
    required: [kind]
    properties:
      kind:
        enum: [not_a_page, missing_field, empty_field, unknown_verdict, broken_packet, nothing_cited, page_too_large,
          no_citation, no_line, unopened, own_output, no_such_line, blank, too_wide, too_many, missing, uncited,
          unverified, url, unresolved, supplied, name_not_found, date_apart, no_unit, weak, miscalculated,
          differs, misplaced, unrelated, unsourced, not_recomputed, reversed, opposite, other_name, only_in_draft,
          no_scale, unread, backwards, no_such_page, no_such_sheet, whole_document, unread_source,
          contradicted, dropped_caveat, not_stated, tests_failed, tests_not_run, other_test_count, not_changed]
      command: {type: string, description: The project's check that failed.}
      field:
        enum: [purpose, input, scope, forbidden, done_when, summary, evidence, verdict, open_questions, next_action]
      line: {$ref: "#/$defs/line"}
      word: {type: string, description: The verdict as it is written.}
      cause: {type: string, description: Why the packet cannot be read.}
      most_bytes: {type: integer, description: The limit that was passed.}
      path: {type: string}
      why:
        description: Why the file was not opened or read, or the URL was not fetched.
        type: [string, object]
        if: {type: string}
        then:
          enum: [missing, outside, not_a_file, not_text, scanned, password, locked, garbled, empty, not_http,
            has_credentials, not_public, too_many_redirects, too_many_urls, too_large, timed_out]
        minProperties: 1
        maxProperties: 1
        properties:
          too_large:
            description: The limit in bytes, or for a document the name of the limit.
            type: [object, string]
            required: [most_bytes]
            properties: {most_bytes: {type: integer}}
          damaged: {type: object, required: [detail], properties: {detail: {type: string}}}
          other_format: {type: object, required: [name], properties: {name: {type: string}}}
          status: {type: integer, description: What the server answered.}
          failed: {type: object, required: [cause], properties: {cause: {type: string}}}
          unreadable: {type: object, required: [cause], properties: {cause: {type: string}}}
      lines: {type: integer, minimum: 0, description: How many lines the file has.}
      page: {type: integer, minimum: 0}
      pages: {type: integer, minimum: 0, description: How many pages or slides the document has.}
      sheet: {type: string}
      sheets: {$ref: "#/$defs/texts", description: The sheets that the workbook has.}
      cited: {type: string, description: "The citations as they are written, if they are of documents."}
      citation: {type: string}
      value: {type: string}
      spans: {type: array, items: {$ref: "#/$defs/span"}, description: The cited lines that do not hold the value.}
      elsewhere: {$ref: "#/$defs/place", description: A line of a cited file that does hold the value.}
      right: {type: string, description: What the sources give in place of the value.}
      formula: {type: string}
      sure: {type: boolean, description: "If false, the finding is a doubt."}
      place: {$ref: "#/$defs/place", description: The line that the claim is about.}
      found: {$ref: "#/$defs/place", description: The line that has the claim's own value.}
      owner: {type: [string, "null"], description: The row and column that the value belongs to.}
      words: {type: string, description: The source's words that say the opposite.}
      other: {type: string, description: The name that the source has.}
      url: {type: string}
      name: {type: string}
    allOf:
      - {if: {properties: {kind: {enum: [missing_field, empty_field]}}}, then: {required: [field]}}
      - {if: {properties: {kind: {const: unknown_verdict}}}, then: {required: [line, word]}}
      - {if: {properties: {kind: {const: broken_packet}}}, then: {required: [line, cause]}}
      - {if: {properties: {kind: {const: page_too_large}}}, then: {required: [most_bytes]}}
      - {if: {properties: {kind: {enum: [no_line, own_output]}}}, then: {required: [path]}}
      - {if: {properties: {kind: {const: unopened}}}, then: {required: [path, why]}}
      - {if: {properties: {kind: {const: no_such_line}}}, then: {required: [path, line, lines]}}
      - {if: {properties: {kind: {const: blank}}}, then: {required: [citation]}}
      - {if: {properties: {kind: {const: too_wide}}}, then: {required: [citation, most_bytes]}}
      - {if: {properties: {kind: {const: missing}}}, then: {required: [value, spans]}}
      - {if: {properties: {kind: {enum: [uncited, unverified, date_apart, no_unit]}}}, then: {required: [value]}}
      - {if: {properties: {kind: {const: url}}}, then: {required: [url]}}
      - {if: {properties: {kind: {const: unresolved}}}, then: {required: [citation]}}
      - {if: {properties: {kind: {const: supplied}}}, then: {required: [path, url]}}
      - {if: {properties: {kind: {const: name_not_found}}}, then: {required: [name]}}
  place:
    type: [object, "null"]
    required: [path, line]
    properties: {path: {type: string}, line: {$ref: "#/$defs/line"}, place: {$ref: "#/$defs/document_place"}}
  document_place:
    description: A page, a slide, or a sheet with perhaps a row and a column. All are counted from 1.
    type: [object, "null"]
    properties:
      page: {type: integer}
      slide: {type: integer}
      sheet: {type: string}
      row: {type: integer}
      column: {type: integer}
  span:
    description: Lines of a file, with both ends included.
    type: object
    required: [first, last]
    properties: {first: {$ref: "#/$defs/line"}, last: {$ref: "#/$defs/line"}}
  range:
    description: UTF-8 bytes from start up to but not including end, counted from 0.
    type: object
    required: [start, end]
    properties: {start: {type: integer, minimum: 0}, end: {type: integer, minimum: 0}}
  line: {type: integer, minimum: 0, description: "A line's number, counted from 1."}
  texts: {type: array, items: {type: string}}
  sha256: {type: string, pattern: "^[0-9a-f]{64}$"}
  sha256_or_null: {type: [string, "null"], pattern: "^[0-9a-f]{64}$"}
