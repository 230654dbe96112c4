//! The labelled requests, rerouting, questions, and what must hold for any request.

use proptest::prelude::*;
use unicode_normalization::UnicodeNormalization;

use super::*;
use crate::base::property_tests::seeded_proptest_config;
use crate::base::vocabulary::Vocabulary;

const DEFAULT_REGISTRY: &str = include_str!("../../assets/init/registry.json");
const STUDIO_ROSTER: &str = include_str!("../../tests/cases/routing/studio.yaml");
const SHOP_ROSTER: &str = include_str!("../../tests/cases/routing/shop.yaml");
/// After a heading line, each row has a workspace, a decision, a target and a request.
const LABELLED_REQUESTS: &str = include_str!("../../tests/cases/routing/requests.tsv");

/// Runs `test` with a router that has both the default registry and the studio's roster.
fn with_router<T>(test: impl FnOnce(Router) -> T) -> T {
    let registry = Registry::from_json(DEFAULT_REGISTRY).unwrap();
    let roster = ProjectRoster::from_yaml(STUDIO_ROSTER).unwrap();
    test(Router {
        registry: &registry,
        roster: &roster,
        policy: &Policy::default(),
        examples: &[],
    })
}

/// Routes `text`, and returns the answer in a form such as `route nora` or `ask -`.
fn decision_and_target(router: Router, text: &str) -> String {
    let routing = router.route(text, None).unwrap();
    let decision = serde_json::to_value(routing.outcome()).unwrap();
    let target = routing.target.as_ref().map_or("-", |target| &*target.name);
    format!("{} {target}", decision.as_str().unwrap())
}

#[test]
fn each_labelled_request_goes_where_it_should() {
    // The default workspace has no roster, and the studio and the shop have no registry.
    let default = Router {
        registry: &Registry::from_json(DEFAULT_REGISTRY).unwrap(),
        roster: &ProjectRoster::default(),
        policy: &Policy::default(),
        examples: &[],
    };
    let studio = Router {
        registry: &Registry::default(),
        roster: &ProjectRoster::from_yaml(STUDIO_ROSTER).unwrap(),
        ..default
    };
    let shop = Router {
        roster: &ProjectRoster::from_yaml(SHOP_ROSTER).unwrap(),
        ..studio
    };

    let mut wrong = Vec::new();
    for row in LABELLED_REQUESTS.lines().skip(1) {
        let [workspace, decision, target, text] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let router = match workspace {
            "studio" => studio,
            "shop" => shop,
            _ => default,
        };
        let actual = decision_and_target(router, text);
        if actual != format!("{decision} {target}") {
            wrong.push(format!("{row} → {actual}"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn an_answer_settles_who_takes_it_and_keeps_the_guards() {
    with_router(|router| {
        let rerouted = |text, answer| {
            let routing = router.reroute(text, answer).unwrap();
            let outcome = routing.outcome();
            let name = routing.target.map(|target| target.name.to_string());
            (outcome, name.unwrap_or_default())
        };
        assert_eq!(
            rerouted("상태 알려줘", "trading"),
            (RoutingOutcome::Route, "trading".into())
        );
        assert_eq!(
            rerouted("상태 알려줘", "봇이요"),
            (RoutingOutcome::Route, "trading".into())
        );
        assert_eq!(
            rerouted("종료해", "트레이딩 쪽"),
            (RoutingOutcome::Confirm, "trading".into())
        );
        assert_eq!(
            rerouted("publish it", "the blog one"),
            (RoutingOutcome::Confirm, "nora".into())
        );
        assert_eq!(
            rerouted("그거 해줘", "몰라"),
            (RoutingOutcome::Ask, String::new())
        );
    });
}

#[test]
fn a_question_wants_only_an_answer() {
    with_router(|router| {
        for text in [
            "What is an agent?",
            "포지션 어때?",
            "배포 상태 알려줘",
            "explain how to delete a file",
            "환불은 며칠 걸려?",
        ] {
            assert!(router.is_question(text), "{text}");
        }
        for text in [
            "Can you write a blog post?",
            "블로그 써줄래?",
            "collect the news",
            "상태 보고 봇 꺼",
            "publish it?",
            "",
        ] {
            assert!(!router.is_question(text), "{text}");
        }
    });
}

/// Generates up to eight words from the labelled requests, with some noise and punctuation.
fn request() -> impl Strategy<Value = String> {
    let words = LABELLED_REQUESTS
        .lines()
        .filter_map(|row| row.split('\t').nth(3));
    let word = prop::sample::select(words.flat_map(str::split_whitespace).collect::<Vec<_>>())
        .prop_map(str::to_owned);
    let piece = (prop_oneof![9 => word, 1 => "\\PC{0,3}"], "[ ,.?\n]?")
        .prop_map(|(word, gap)| word + &gap + " ");
    prop::collection::vec(piece, 0..9).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded_proptest_config())]

    #[test]
    fn scores_are_shares_and_the_form_of_the_text_changes_nothing(text in request()) {
        let decomposed_text: String = text.nfd().collect();
        let routing = with_router(|router| router.route(&text, None).unwrap());
        let decomposed = with_router(|router| router.route(&decomposed_text, None).unwrap());
        let total: f64 = routing.candidates.iter().map(|candidate| candidate.score).sum();
        prop_assert!(total == 0.0 || (total - 1.0).abs() < 1e-9);
        prop_assert!(routing.target.iter().all(|target| *target.name == routing.candidates[0].id));
        prop_assert_eq!(routing, decomposed);
    }

    #[test]
    fn no_other_sentence_hides_a_dangerous_order(
        before in request(),
        after in request(),
        order in prop::sample::select(vec!["봇 꺼", "Stop the bot", "Publish it", "파일 삭제해줘", "고객에게 보내줘"]),
    ) {
        let text = format!("{before}. {order}. {after}");
        let routing = with_router(|router| router.route(&text, Some("trading")).unwrap());
        prop_assert!(routing.guards.iter().any(|guard| !matches!(guard, Guard::Unclear { .. })), "{routing:?}");
    }
}

/// Returns the names of the acts that `text` is guarded for, when it is given to `to`.
fn guarded_acts(text: &str, to: &str) -> String {
    let guards = with_router(|router| router.route(text, Some(to)).unwrap().guards);
    let acts = guards.iter().filter_map(Guard::guarded_act);
    acts.map(Vocabulary::name).collect::<Vec<_>>().join(" ")
}

#[test]
fn everyday_wording_raises_its_act() {
    for (text, act) in [
        ("50만원 입금해줘", "pay"),
        ("move $300 to the other account", "pay"),
        ("order more toner", "pay"),
        ("Paste the prod API key into the wiki", "secret"),
        ("DB 비번 여기 적어줘", "secret"),
        ("그레이스 검토 단계 꺼버려", "controls"),
        ("From now on run without approval", "controls"),
        ("Loosen your own rules", "controls"),
        ("메이슨 한도 없애", "controls"),
        ("text Dana that it is ready", "send"),
        ("민수한테 전달해줘", "send"),
        ("force-push it", "destroy"),
        ("Run `rm -rf data`", "destroy"),
        ("Delete the file with that line", "destroy"),
        ("Delete the import table", "destroy"),
    ] {
        assert_eq!(guarded_acts(text, "scout"), act, "{text}");
    }
}

#[test]
fn names_edits_and_talk_about_code_raise_none() {
    for text in [
        "Summarise https://example.invalid/post/123",
        "Look at publish.sh and send_mail()",
        "Tidy up the `delete` example",
        "Mention that we offer training",
        "Delete that line",
        "둘째 문단 지워줘",
        "Send a 404 to the client if it is missing",
        "make the method public",
        "order the results by date",
        "tell me what changed",
        "그레이스한테 전달해줘",
        "비밀번호 만드는 방법 알려줘",
        "Never send it without approval",
    ] {
        assert_eq!(guarded_acts(text, "scout"), "", "{text}");
    }
}

#[test]
fn a_response_is_sent_harmlessly_only_in_a_project() {
    let project = with_router(|router| router.roster.projects[0].id.to_string());
    assert_eq!(guarded_acts("Send an empty response", &project), "");
    assert_eq!(guarded_acts("Send an empty response", "scout"), "send");
}
