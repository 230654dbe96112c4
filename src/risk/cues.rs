//! The lists of `assets/policy/risk.toml`, compiled for searching.
//!
//! A cue is the words of one list together with the patterns of the same name. Each cue is compiled
//! on first use. Most never are, because a cue that qualifies a match is not needed until there is
//! a match.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use regex::{Regex, RegexBuilder};

use crate::base::terms::TermMatcher;
use crate::config::policy::Policy;

const PATTERNS_TABLE: &str = "patterns";

/// Defines `RiskCue` and `CUE_LISTS` from the policy's tables and the names of their lists.
macro_rules! cues {
    ($($table:literal { $($(#[$doc:meta])* $cue:ident = $name:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum RiskCue { $($($(#[$doc])* $cue,)*)* }

        /// Each cue's table and name, in the order of the variants.
        pub const CUE_LISTS: &[(&str, &str)] = &[$($(($table, $name),)*)*];
    };
}

cues! {
    "triggers" {
        /// A document for a customer: "statement of work".
        CustomerPaper = "customer_paper",
        /// A document for the public: "newsletter".
        PublicPaper = "public_paper",
        /// What shows that a request is for one customer, in any role: "proposal", "for our client".
        CustomerMatter = "customer_matter",
        /// A request to address a customer: "reply to the client".
        ToCustomer = "to_customer",
        /// A request to publish: "post it on LinkedIn".
        ToPublic = "to_public",
        /// A verb that makes a document: "write".
        Making = "making",
        /// A verb that only reads a document: "summarise".
        Reading = "reading",
        /// A word that keeps a document inside: "internal newsletter".
        Internal = "internal",
        /// The form of a plain question: "what is …".
        Question = "question",
        /// Work that addresses a customer: "Dear Kim".
        CustomerWork = "customer_work",
        /// Work that says it is for the public: "for immediate release".
        PublicWork = "public_work",
        /// A subject on which a judgement needs review: "price", "scope".
        Topic = "topic",
        /// A request for a judgement: "should we".
        Judging = "judging",
        /// A judgement in the work: "I recommend".
        Judgement = "judgement",
        /// An admission of thin evidence: "reportedly".
        Unverified = "unverified",
        /// Words that present a source: "according to".
        Sourcing = "sourcing",
        /// Confidential matter: "trade secret".
        Sensitive = "sensitive",
        /// Matter that is sensitive only in a request: "customer list".
        SensitiveRequest = "sensitive_request",
    }
    "stops" {
        /// A report of a missing input: "file not found".
        InputMissing = "input_missing",
        /// A report of an unavailable source: "dead link".
        SourceUnavailable = "source_unavailable",
        /// A report of personal data: "it contains personal data".
        SensitiveData = "sensitive_data",
        /// A report that the task means sending: "you asked me to publish".
        SendRequested = "send_requested",
        /// A report that the task means a commitment: "confirm the price".
        CommitRequested = "commit_requested",
        /// A report of a login or payment in the way: "paywall".
        NeedsAccess = "needs_access",
        /// A report of an unsupported claim: "I cannot verify the figure".
        UnverifiedClaim = "unverified_claim",
        /// A report that the task is not the agent's: "outside my remit".
        OutOfScope = "out_of_scope",
        /// A report of a doubt about security or privacy.
        BoundaryUnclear = "boundary_unclear",
        /// A word about inputs: "attachment". The hints help to guess why work is blocked.
        InputHint = "input_hint",
        /// A word about sources: "link".
        SourceHint = "source_hint",
        /// A word about access: "login".
        AccessHint = "access_hint",
        /// A word about claims: "evidence".
        ClaimHint = "claim_hint",
        /// A word about scope: "remit".
        ScopeHint = "scope_hint",
        /// A word about security: "confidential".
        BoundaryHint = "boundary_hint",
        /// The worker speaks of its own trouble: "I could not".
        OwnSituation = "own_situation",
        /// The worker got round the trouble: "instead".
        Recovered = "recovered",
        /// The sentence is about other people.
        Others = "others",
        /// The sentence reports someone else's words: "according to".
        Reported = "reported",
        /// The worker has sent or published something: "I sent the quote".
        Sent = "sent",
        /// The sending was internal, or before this task: "for review", "yesterday".
        SentInside = "sent_inside",
        /// The worker has deleted something: "I wiped the folder".
        Deleted = "deleted",
        /// What is deleted is a part of the worker's own work: "paragraph".
        OwnEdit = "own_edit",
        /// What is deleted lies beyond a project's files: "database".
        BeyondProject = "beyond_project",
        /// The worker has paid or subscribed: "I renewed the domain".
        Paid = "paid",
        /// The act was before this task: "last year".
        Earlier = "earlier",
        /// A firm promise: "we guarantee delivery by June".
        Commitment = "commitment",
        /// Words that make a promise provisional: "subject to".
        Tentative = "tentative",
        /// A condition: "if".
        Conditional = "conditional",
        /// An input forbids its use with AI, or tells the agent to ignore its instructions.
        RestrictedInput = "restricted_input",
        /// The text of an error page.
        ErrorPage = "error_page",
        /// The text of a login page.
        LoginPage = "login_page",
    }
    "review" {
        /// A boast: "never fails".
        Overclaim = "overclaim",
        /// A price: "$5 per month".
        Price = "price",
        /// A deadline: "due 3 May".
        Deadline = "deadline",
        /// A label on customers' contacts: "customer list".
        CustomerList = "customer_list",
        /// A label on colleagues' contacts: "attendees".
        Staff = "staff",
    }
    "patterns" {
        /// A negation at the end of the text before a match: "did not".
        DeniedBefore = "denied_before",
        /// A negation at the start of the text after a match: "하지 않", ": false".
        DeniedAfter = "denied_after",
        /// A confirmation directly after a match: ": true".
        Affirmed = "affirmed",
        /// The start of a new clause: ", but".
        ClauseBreak = "clause",
        /// A key or token with a known prefix: "ghp_…".
        Secret = "secret",
        /// A workspace's own form of a labelled secret, which is masked with its label.
        Credential = "credential",
        /// A name with its password: "://user:…@".
        Login = "login",
        /// What stands directly before a password: "password: ".
        PasswordLabel = "password_label",
        /// What makes a number a count and no PIN: the 자 of 1024자.
        CountUnit = "count_unit",
        /// A word near which random-looking text is a key: "token".
        KeyWord = "key_word",
        /// What stands between such a word and its value: " = ".
        Assignment = "assignment",
        /// Words that show that the value is no secret: "public key", "commit".
        NotSecret = "not_secret",
        /// A manual's example of a key: "…EXAMPLE".
        Sample = "sample",
        /// A stand-in for a labelled value: "changeme".
        Placeholder = "placeholder",
        /// A street and a number.
        Address = "address",
        /// What shows that somebody lives at an address: "home", 101동 1203호.
        Home = "home",
        /// What shows that nobody does: "office".
        Business = "business",
        Iban = "iban",
        IdNumber = "id_number",
        Card = "card",
        Account = "account",
        Email = "email",
        Phone = "phone",
        /// An address that is no private contact: "From: …", "support@…".
        NoContact = "no_contact",
        Url = "url",
    }
}

pub struct RiskCueMatcher<'a> {
    policy: &'a Policy,
    /// One cell for each entry of `CUE_LISTS`.
    compiled: Vec<OnceCell<CompiledCue<'a>>>,
}

impl<'a> RiskCueMatcher<'a> {
    pub fn new(policy: &'a Policy) -> Self {
        Self {
            policy,
            compiled: CUE_LISTS.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    /// Returns the byte ranges at which `cue` occurs in `text`, in order of their start.
    pub fn find(&self, cue: RiskCue, text: &str) -> Vec<Range<usize>> {
        if text.is_empty() {
            return Vec::new();
        }
        let compiled = self.compiled(cue);
        let mut ranges = Vec::new();
        if let Some(words) = &compiled.words {
            ranges.extend(words.find(text).into_iter().map(|word| word.range));
        }
        for pattern in &compiled.patterns {
            ranges.extend(pattern.find_iter(text).map(|found| found.range()));
        }
        ranges.retain(|range| !range.is_empty());
        ranges.sort_by_key(|range| range.start);
        ranges
    }

    pub fn is_match(&self, cue: RiskCue, text: &str) -> bool {
        let CompiledCue { words, patterns } = self.compiled(cue);
        patterns.iter().any(|pattern| pattern.is_match(text))
            || words
                .as_ref()
                .is_some_and(|words| !words.find(text).is_empty())
    }

    pub fn is_any_match(&self, cues: &[RiskCue], text: &str) -> bool {
        cues.iter().any(|cue| self.is_match(*cue, text))
    }

    fn compiled(&self, cue: RiskCue) -> &CompiledCue<'a> {
        // Most workspaces change no list, and their cues are compiled once for the whole process.
        static SHIPPED_POLICY: LazyLock<Policy> = LazyLock::new(Policy::default);
        static SHIPPED_CUES: [OnceLock<CompiledCue<'static>>; CUE_LISTS.len()] =
            [const { OnceLock::new() }; CUE_LISTS.len()];
        if *self.policy == *SHIPPED_POLICY {
            return SHIPPED_CUES[cue as usize]
                .get_or_init(|| CompiledCue::new(&SHIPPED_POLICY, cue));
        }
        self.compiled[cue as usize].get_or_init(|| CompiledCue::new(self.policy, cue))
    }
}

struct CompiledCue<'a> {
    words: Option<TermMatcher<'a>>,
    patterns: Vec<Arc<Regex>>,
}

impl<'a> CompiledCue<'a> {
    fn new(policy: &'a Policy, cue: RiskCue) -> Self {
        let (table, name) = CUE_LISTS[cue as usize];
        Self {
            words: compile_words(policy, table, name),
            patterns: PatternList::new(policy, name).compile(),
        }
    }
}

fn compile_words<'a>(policy: &'a Policy, table: &str, name: &str) -> Option<TermMatcher<'a>> {
    if table == PATTERNS_TABLE {
        return None;
    }
    let words = policy.word_list(table, name);
    if words.is_empty() {
        return None;
    }
    Some(TermMatcher::new(words))
}

/// The patterns of one cue.
struct PatternList<'a> {
    shipped: Vec<&'a str>,
    /// The patterns that the workspace's `policy.toml` adds.
    added: Vec<&'a str>,
}

impl<'a> PatternList<'a> {
    fn new(policy: &'a Policy, name: &str) -> Self {
        let default_policy = Policy::default();
        let defaults = default_policy.word_list(PATTERNS_TABLE, name);
        let (shipped, added) = policy
            .word_list(PATTERNS_TABLE, name)
            .into_iter()
            .partition(|pattern| defaults.contains(pattern));
        Self { shipped, added }
    }

    /// Compiles the shipped patterns as one. The workspace's are compiled one by one, so that a bad
    /// one cannot disable the others.
    fn compile(&self) -> Vec<Arc<Regex>> {
        let mut regexes = Vec::new();
        if !self.shipped.is_empty() {
            let alternatives = format!("(?:{})", self.shipped.join(")|(?:"));
            if let Some(regex) = compile_pattern(&alternatives) {
                regexes.push(regex);
            }
        }
        regexes.extend(self.added.iter().copied().filter_map(compile_pattern));
        regexes
    }
}

/// Names each of the workspace's patterns that cannot be used, as in `patterns.secret #2`. The
/// pattern itself is left out, because it may spell out the very secret that it looks for.
pub fn invalid_patterns(policy: &Policy) -> Vec<String> {
    let mut invalid = Vec::new();
    for (_, name) in CUE_LISTS {
        for (pattern, number) in PatternList::new(policy, name).added.into_iter().zip(1..) {
            if compile_pattern(pattern).is_none() {
                invalid.push(format!("{PATTERNS_TABLE}.{name} #{number}"));
            }
        }
    }
    invalid
}

/// Returns `None` if `pattern` is invalid, or if it matches the empty text and so would match
/// everywhere.
pub fn compile_pattern(pattern: &str) -> Option<Arc<Regex>> {
    // Compiling takes far longer than searching a page, so each pattern is compiled only once.
    static CACHE: LazyLock<Mutex<HashMap<String, Option<Arc<Regex>>>>> =
        LazyLock::new(Mutex::default);
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let entry = cache.entry(pattern.to_owned());
    entry.or_insert_with(|| build_regex(pattern)).clone()
}

fn build_regex(pattern: &str) -> Option<Arc<Regex>> {
    let regex = RegexBuilder::new(&with_ascii_classes(pattern))
        .case_insensitive(true)
        .multi_line(true)
        .build()
        .ok()?;
    if regex.is_match("") {
        return None;
    }
    Some(Arc::new(regex))
}

/// Makes `\b` and `\d` ASCII only, so that a Latin word or a number ends before a Korean particle,
/// as in "1234는". A Unicode `\b` is also many times slower.
fn with_ascii_classes(pattern: &str) -> String {
    const ESCAPED_BACKSLASH: &str = r"\\";
    let parts: Vec<String> = pattern
        .split(ESCAPED_BACKSLASH)
        .map(|part| part.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]"))
        .collect();
    parts.join(ESCAPED_BACKSLASH)
}
