//! The lists of `assets/policy/risk.toml`, ready for searching.
//!
//! A cue is the words of one list together with the patterns of the same name. Each is built when it is
//! first wanted, and most never are: what qualifies a finding is looked at only once there is one.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex::{Regex, RegexBuilder};

use crate::base::terms::TermMatcher;
use crate::config::policy::Policy;

const PATTERNS: &str = "patterns";

macro_rules! cues {
    ($($table:literal: $($cue:ident $name:literal),*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum RiskCue { $($($cue),*),* }

        /// Each cue's table of words and its name, in the order of the variants.
        pub const CUE_LISTS: &[(&str, &str)] = &[$($(($table, $name)),*),*];
    };
}

cues! {
    "triggers": CustomerPaper "customer_paper", PublicPaper "public_paper", ToCustomer "to_customer",
        ToPublic "to_public", Making "making", Reading "reading", Internal "internal", Question "question",
        CustomerWork "customer_work", PublicWork "public_work", Topic "topic", Judging "judging", Verdict "judgement",
        Unverified "unverified", Sourcing "sourcing", Sensitive "sensitive", SensitiveAsk "sensitive_request";
    "stops": InputMissing "input_missing", SourceUnavailable "source_unavailable", SensitiveData "sensitive_data",
        SendRequested "send_requested", CommitRequested "commit_requested", NeedsAccess "needs_access",
        UnverifiedClaim "unverified_claim", OutOfScope "out_of_scope", BoundaryUnclear "boundary_unclear",
        InputHint "input_hint", SourceHint "source_hint", AccessHint "access_hint", ClaimHint "claim_hint",
        ScopeHint "scope_hint", BoundaryHint "boundary_hint",
        Own "own_situation", Recovered "recovered", Others "others", Reported "reported", Sent "sent", SentInside "sent_inside",
        Commitment "commitment", Tentative "tentative", Conditional "conditional", Restricted "restricted_input",
        ErrorPage "error_page", LoginPage "login_page";
    "review": Overclaim "overclaim", Price "price", Deadline "deadline", Customers "customer_list", Staff "staff";
    "patterns": DeniedBefore "denied_before", DeniedAfter "denied_after", Affirmed "affirmed", Clause "clause",
        Secret "secret", Credential "credential", Placeholder "placeholder", IdNumber "id_number", Card "card",
        Account "account", Email "email", Phone "phone", NoContact "no_contact", Url "url";
}

struct CompiledCue<'a> {
    terms: Option<TermMatcher<'a>>,
    patterns: Vec<Arc<Regex>>,
}

pub struct RiskCueMatcher<'a> {
    policy: &'a Policy,
    finders: Vec<OnceCell<CompiledCue<'a>>>,
}

impl<'a> RiskCueMatcher<'a> {
    pub fn new(policy: &'a Policy) -> Self {
        Self {
            policy,
            finders: CUE_LISTS.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    /// In order of place.
    pub fn find(&self, cue: RiskCue, text: &str) -> Vec<Range<usize>> {
        if text.is_empty() {
            return Vec::new();
        }
        let finder = self.finder(cue);
        let words = finder
            .terms
            .iter()
            .flat_map(|terms| terms.find(text))
            .map(|hit| hit.range);
        let matches = finder
            .patterns
            .iter()
            .flat_map(|pattern| pattern.find_iter(text))
            .map(|found| found.range());
        let mut found: Vec<_> = words
            .chain(matches)
            .filter(|range| !range.is_empty())
            .collect();
        found.sort_by_key(|range| range.start);
        found
    }

    pub fn is_match(&self, cue: RiskCue, text: &str) -> bool {
        let finder = self.finder(cue);
        finder.patterns.iter().any(|pattern| pattern.is_match(text))
            || finder
                .terms
                .as_ref()
                .is_some_and(|terms| !terms.find(text).is_empty())
    }

    fn finder(&self, cue: RiskCue) -> &CompiledCue<'a> {
        self.finders[cue as usize].get_or_init(|| {
            let (table, name) = CUE_LISTS[cue as usize];
            let words = if table == PATTERNS {
                Vec::new()
            } else {
                self.policy.word_list(table, name)
            };
            let (shipped, own) = patterns(self.policy, name);
            // The workspace's are compiled one by one, so that a bad one cannot take others with it.
            let joined = (!shipped.is_empty()).then(|| format!("(?:{})", shipped.join(")|(?:")));
            let patterns = joined
                .as_deref()
                .into_iter()
                .chain(own)
                .filter_map(compile_pattern)
                .collect();
            CompiledCue {
                terms: (!words.is_empty()).then(|| TermMatcher::new(words)),
                patterns,
            }
        })
    }
}

/// Those that Sophie ships, and those that the workspace adds.
fn patterns<'a>(policy: &'a Policy, name: &str) -> (Vec<&'a str>, Vec<&'a str>) {
    let default = Policy::default();
    let shipped = default.word_list(PATTERNS, name);
    policy
        .word_list(PATTERNS, name)
        .into_iter()
        .partition(|pattern| shipped.contains(pattern))
}

/// Each of the workspace's patterns that cannot be used, as its list and its number among those added there.
/// The pattern is not given, because it may spell out the very secret that it looks for.
pub fn invalid_patterns(policy: &Policy) -> Vec<String> {
    let of = |name: &'static str| {
        let numbered = patterns(policy, name).1.into_iter().zip(1..);
        numbered
            .filter(|(pattern, _)| compile_pattern(pattern).is_none())
            .map(move |(_, n)| format!("{PATTERNS}.{name} #{n}"))
    };
    CUE_LISTS.iter().flat_map(|(_, name)| of(name)).collect()
}

/// None for a pattern that is not valid, or that matches nothing at all and so would match everywhere.
pub fn compile_pattern(pattern: &str) -> Option<Arc<Regex>> {
    // Compiling takes far longer than searching a page.
    static KNOWN: LazyLock<Mutex<HashMap<String, Option<Arc<Regex>>>>> =
        LazyLock::new(Mutex::default);
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let build = || {
        let regex = RegexBuilder::new(&ascii_classes(pattern))
            .case_insensitive(true)
            .multi_line(true)
            .build();
        regex.ok().filter(|regex| !regex.is_match("")).map(Arc::new)
    };
    known
        .entry(pattern.to_owned())
        .or_insert_with(build)
        .clone()
}

/// A Korean particle must end a Latin word or a number, and a Unicode `\b` is also many times slower.
fn ascii_classes(pattern: &str) -> String {
    let between_backslashes = |part: &str| part.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]");
    pattern
        .split(r"\\")
        .map(between_backslashes)
        .collect::<Vec<_>>()
        .join(r"\\")
}
