handoff_packet:
  source_agent: nora
  target_agent: grace
  task_id: held
  goal: Draft a blog post on the calls
  context:
    source_paths: []
    related_omw_docs: []
    customer_context: null
  current_output: |-
    status: done
    request_id: held.nora.r1
    cost_usd: 0.25

    The team had 12 calls about refunds (notes.md:2).
  facts:
  - The team had 12 calls about refunds. ← notes.md:2
  assumptions: []
  recommendations: []
  unresolved_questions: []
  risk_flags: []
  approval_required_items: []
  evidence:
    commands:
    - sophie show held.nora.r1
    files:
    - orchestration/tasks/held.nora.r1/artifacts/post.md
    citations:
    - notes.md:2
    test_results:
    - "evidence gate: pass"
    - 1 of 1 claim holds
  recommended_next_action: null
  deadline: null
