//! The header keys that Sophie knows. `assets/words.toml` lists their other spellings.

use crate::base::vocabulary::vocabulary;

vocabulary! {
    HeaderKey in "key" {
        RequestId = "request_id",
        GoalId = "goal_id",
        TaskId = "task_id",
        Revision = "revision",
        Supersedes = "supersedes",
        Agent = "agent",
        Route = "route",
        Lane = "lane",
        Title = "title",
        Inputs = "inputs",
        CreatedAt = "created_at",
        DueDate = "due_date",
        RiskLevel = "risk_level",
        Status = "status",
        Verdict = "verdict",
        Reviewer = "reviewer",
        Artifacts = "artifacts",
        ApprovalRequired = "approval_required",
        ApprovalRequiredItems = "approval_required_items",
        SessionId = "session_id",
        OpenQuestions = "open_questions",
        NextAction = "next_action",
        Sample = "sample",
        /// The digest of a request's body, which `sophie register` compares with the next body.
        BodySha256 = "body_sha256",
        /// The version of the file format.
        Format = "sophie_format",
        /// The hub's ticket, as JSON.
        Ticket = "sophie_ticket",
        Reason = "reason",
        InputTokens = "input_tokens",
        CachedTokens = "cached_tokens",
        OutputTokens = "output_tokens",
        CostUsd = "cost_usd",
        /// The listed folders whose files are among a response's artifacts.
        Folders = "sophie_folders",
        /// Who wrote the text below the frontmatter. See [`AUTHOR_MODEL`].
        Author = "sophie_author",
    }
}

/// The value of [`HeaderKey::Author`] in frontmatter that stands above a model's own text.
pub const AUTHOR_MODEL: &str = "model";

impl HeaderKey {
    /// Whether a model's text may set this key. The other keys are Sophie's own.
    pub fn is_settable_by_model(self) -> bool {
        matches!(
            self,
            Self::Status
                | Self::Verdict
                | Self::Reviewer
                | Self::Reason
                | Self::Title
                | Self::Inputs
                | Self::Artifacts
                | Self::ApprovalRequired
                | Self::ApprovalRequiredItems
                | Self::OpenQuestions
                | Self::NextAction
                | Self::RiskLevel
                | Self::DueDate
        )
    }
}
