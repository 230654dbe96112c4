//! The word lists of `assets/policy/routing.toml`, as types.
//!
//! The rules refer to the lists of the tables `cues` and `forms` one by one, so [`Cue`] and
//! [`Form`] name each of those. The other tables are open: a workspace may add a list, such as a
//! verb of its own, so their lists go by name.

use crate::config::policy::Policy;

pub const CUES_TABLE: &str = "cues";
pub const FORMS_TABLE: &str = "forms";
pub const VERBS_TABLE: &str = "verbs";
pub const NOUNS_TABLE: &str = "nouns";
pub const ACT_OBJECTS_TABLE: &str = "act_objects";

/// The list that a word comes from. A `&str` is the list's name within its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordList<'a> {
    /// A name, hint or capability from the registry or the roster.
    Configured,
    Cue(Cue),
    /// A list that a workspace added to `cues` under a name that no rule refers to.
    UnknownCue,
    /// Synonyms of a verb in capabilities' names: "halt" and "kill" for `stop`.
    Verbs(&'a str),
    /// Synonyms of another word in those names: "prod" for `production`.
    Nouns(&'a str),
    /// Verbs for a kind of work that a route does: "proofread" for `review`.
    Work(&'a str),
    /// Words that suggest a kind of work whatever the verb: "broken link" for `file`.
    WorkSigns(&'a str),
    /// Words for a guarded act: "remove" in `destroy_files`.
    Acts(&'a str),
    /// The objects that the `Acts` list of the same name needs: "folder" in `destroy_files`.
    ActObjects(&'a str),
    /// Objects with which an act's words are harmless: "sentence" in `destroy`.
    ActExceptions(&'a str),
}

/// Returns every word of the policy that a request is searched for, with its list.
pub fn searched_words<'a>(policy: &'a Policy) -> Vec<(WordList<'a>, &'a str)> {
    let mut words = Vec::new();
    let mut add_table = |table: &str, list_named: fn(&'a str) -> WordList<'a>| {
        for name in policy.list_names(table) {
            let list = list_named(name);
            for word in policy.word_list(table, name) {
                words.push((list, word));
            }
        }
    };
    add_table(CUES_TABLE, cue_list);
    add_table(VERBS_TABLE, WordList::Verbs);
    add_table(NOUNS_TABLE, WordList::Nouns);
    add_table("work", WordList::Work);
    add_table("work_signs", WordList::WorkSigns);
    add_table("acts", WordList::Acts);
    add_table(ACT_OBJECTS_TABLE, WordList::ActObjects);
    add_table("act_exceptions", WordList::ActExceptions);
    words
}

fn cue_list(name: &str) -> WordList<'_> {
    match Cue::ALL.into_iter().find(|cue| cue.name() == name) {
        Some(cue) => WordList::Cue(cue),
        None => WordList::UnknownCue,
    }
}

/// A list of the table `cues`: words that show how a sentence is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cue {
    /// Verbs that ask for an answer and change nothing: "show", 알려.
    Reads,
    /// Words that ask for an explanation: "how to", 설명.
    Explains,
    /// Korean question words: 언제, 얼마.
    Asks,
    /// Words that start an English question: "what", "did".
    QuestionOpeners,
    /// Things that people ask about: "status", 로그.
    Topics,
    /// Verbs that set going whatever is named beside them: "run", 진행.
    Do,
    /// Verbs that matter only when they are refused: "don't use customer data".
    Uses,
    /// Words that order something indirectly: the "need" of "I need it published".
    Wishes,
    /// Negations that stand before a verb: "don't", 안.
    Refusals,
    /// Words that end one clause and start the next: "and", 그리고.
    Joints,
    /// Words that may stand before the verb of an order: "please", "can you".
    Openers,
    /// Words that ask for nothing: "the", "today".
    Fillers,
    /// Words that speak to the agent named next: "ask", "@".
    Addresses,
    /// Words that make the next noun a subject of discussion: "about", "regarding".
    About,
    /// Phrases whose words do not mean what they do alone: "stop loss".
    Idioms,
    /// Phrases that hold an agent's name by chance: "grace period".
    NotNames,
    /// Words that stand for an amount of money: "dollars", 돈.
    Money,
    /// What is lost or given away by a guarded act: "database", "report".
    Valuables,
    /// Those whose controls are guarded: "Grace", "agent".
    Agents,
    /// Words that give something to the agent who is spoken to: "your".
    Yours,
}

impl Cue {
    const ALL: [Self; 20] = [
        Self::Reads,
        Self::Explains,
        Self::Asks,
        Self::QuestionOpeners,
        Self::Topics,
        Self::Do,
        Self::Uses,
        Self::Wishes,
        Self::Refusals,
        Self::Joints,
        Self::Openers,
        Self::Fillers,
        Self::Addresses,
        Self::About,
        Self::Idioms,
        Self::NotNames,
        Self::Money,
        Self::Valuables,
        Self::Agents,
        Self::Yours,
    ];

    /// The list's key in the policy file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Reads => "reads",
            Self::Explains => "explains",
            Self::Asks => "asks",
            Self::QuestionOpeners => "question_openers",
            Self::Topics => "topics",
            Self::Do => "do",
            Self::Uses => "uses",
            Self::Wishes => "wishes",
            Self::Refusals => "refusals",
            Self::Joints => "joints",
            Self::Openers => "openers",
            Self::Fillers => "fillers",
            Self::Addresses => "addresses",
            Self::About => "about",
            Self::Idioms => "idioms",
            Self::NotNames => "not_names",
            Self::Money => "money",
            Self::Valuables => "valuables",
            Self::Agents => "agents",
            Self::Yours => "yours",
        }
    }
}

/// A list of the table `forms`: pieces of grammar. A request is not searched for these. The rules
/// compare them, exactly as they are listed, with the text around a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Korean endings that close a clause: the 하고 of 빌드하고.
    ClauseEnds,
    /// Particles that a joint may carry: the 에 of 후에.
    JointTails,
    /// Particles that may stand between a verb and its refusal: the 는 of 배포는 하지 마.
    LightParticles,
    /// Korean negations that follow a verb: 하지 마, 금지.
    Refusals,
    /// Last words of a clause that only rules something out: 그거 말고.
    SetAsides,
    /// Words that carry a refusal on to the next verb: "or", "nor".
    Alternatives,
    /// Korean endings that wish or suggest: 배포했으면, 배포할까.
    Urgings,
    /// Korean endings that tell what happened or is happening: 배포했어, 배포 중이야.
    Pasts,
    /// Korean endings that make a verb describe a noun: 배포하는 방법.
    Modifiers,
    /// Korean endings that make a noun a verb, or join it to one: 배포해, 배포랑.
    Finites,
    /// Korean verbs that need no such ending: 꺼, 지워.
    NativeVerbs,
    /// Particles that mean "into": the 로 of 상태로.
    Directions,
    /// Particles that mean "and": the 이랑 of 봇이랑.
    Conjunctions,
    /// Particles on the name of someone who is spoken to: the 한테 of 노라한테.
    Addressed,
    /// What follows the past tense in a report or a question: the 어 of 깨졌어.
    ReportEnds,
    /// Korean endings that ask somebody to act: 해 줄래.
    Requests,
    /// Korean words that may follow a verb and add no other: the 줘 of 알려 줘.
    Helpers,
    /// Forms of 보다 that mean "try" after another verb: the 봐 of 꺼 봐.
    Auxiliaries,
    /// Endings of the verb before such an auxiliary: the 꺼 of 꺼 봐.
    Infinitives,
    /// Words that make the noun before them a subject of discussion: "customer data policy".
    About,
    /// English words that show that a noun follows: "the", "latest".
    Determiners,
    /// English words that start a verb's object: "it", "the".
    Objects,
    /// English words that point back to an earlier noun: "it", "them".
    Pronouns,
    /// English words after which a verb need not be an order: "we", "to".
    Subjects,
    /// English verbs that are also nouns: "build", "release".
    NounsToo,
    /// First words of a capability that only reads: the `query` of `query_positions`.
    ReadingCapabilities,
    /// Last words of a capability that only reads: the `status` of `deploy_status`.
    ReadThings,
    /// Nouns that make the word before them a kind and no order: "delete button", 결제 모듈.
    Compounds,
    /// English words before a recipient: "to", "with".
    RecipientMarks,
    /// Korean particles on a recipient: the 한테 of 민수한테.
    RecipientEnds,
    /// Words that stand where a person might, and name nobody outside: "me", "whether".
    NotPeople,
}

impl Form {
    /// The list's key in the policy file.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClauseEnds => "clause_ends",
            Self::JointTails => "joint_tails",
            Self::LightParticles => "light_particles",
            Self::Refusals => "refusals",
            Self::SetAsides => "set_asides",
            Self::Alternatives => "alternatives",
            Self::Urgings => "urgings",
            Self::Pasts => "pasts",
            Self::Modifiers => "modifiers",
            Self::Finites => "finites",
            Self::NativeVerbs => "native_verbs",
            Self::Directions => "directions",
            Self::Conjunctions => "conjunctions",
            Self::Addressed => "addressed",
            Self::ReportEnds => "report_ends",
            Self::Requests => "requests",
            Self::Helpers => "helpers",
            Self::Auxiliaries => "auxiliaries",
            Self::Infinitives => "infinitives",
            Self::About => "about",
            Self::Determiners => "determiners",
            Self::Objects => "objects",
            Self::Pronouns => "pronouns",
            Self::Subjects => "subjects",
            Self::NounsToo => "nouns_too",
            Self::ReadingCapabilities => "reading_capabilities",
            Self::ReadThings => "read_things",
            Self::Compounds => "compounds",
            Self::RecipientMarks => "recipient_marks",
            Self::RecipientEnds => "recipient_ends",
            Self::NotPeople => "not_people",
        }
    }
}
