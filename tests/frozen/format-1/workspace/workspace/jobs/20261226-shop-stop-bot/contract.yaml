task_contract:
  task_id: 20261226-shop-stop-bot
  requested_by: operator
  request_source: cli
  business_area: null
  goal: "shop: stop the bot"
  target_audience: null
  context: []
  input_paths: []
  input_urls: []
  expected_output: null
  assigned_profile: shop
  route: null
  capability: shop.stop_bot
  route_type: single
  then: []
  reviewers: []
  due_date: null
  authority:
    automatic_allowed:
    - reading the inputs, and writing drafts in your own folder
    approval_required:
    - sending or publishing outside
    - fixing a price, contract or deadline
    - using customers' data
    - paying, subscribing or changing an account
    - deleting, making public or widening access
    forbidden:
    - stating as fact what the sources do not hold
  verification:
  - the request is met, and what is not verified is marked so
  evidence: advisory
  risk_level: high
  approval_required: false
  action: null
  omw_expected_paths: []
  stop_conditions:
  - required_input_missing
  - source_unavailable_or_unverifiable
  - customer_sensitive_data_detected_without_approval
  - external_send_or_publish_requested
  - price_contract_deadline_commitment_detected
  - tool_requires_login_payment_or_permission_change
  - output_would_make_unverified_claim
  - task_scope_exceeds_agent_contract
  - security_or_privacy_boundary_unclear
  follows: null
  delegation_depth: 0
