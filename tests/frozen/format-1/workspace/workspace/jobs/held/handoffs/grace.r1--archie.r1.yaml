handoff_packet:
  source_agent: grace
  target_agent: archie
  task_id: held
  goal: Draft a blog post on the calls
  context:
    source_paths: []
    related_omw_docs: []
    customer_context: null
  current_output: |-
    Reviewed by rules, with no model: evidence, personal data and secrets, commitments, overclaiming.

    - ! It rests on a single source: notes.md
  facts: []
  assumptions: []
  recommendations:
  - pass
  unresolved_questions: []
  risk_flags: []
  approval_required_items: []
  evidence:
    commands:
    - sophie show held.grace.r1
    files:
    - orchestration/main/outbox/held.grace.r1-response.md
    citations: []
    test_results: []
  recommended_next_action: null
  deadline: null
