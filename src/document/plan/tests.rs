//! Tests that each way to write a plan gives the right steps, or an error that helps.

use proptest::prelude::*;

use super::*;
use crate::base::phrase::Lang;

/// Parses a plan and returns each step as `id:kind@agent<after!reviews?asks`.
fn outline(text: &str) -> String {
    let steps =
        parse_plan(text).unwrap_or_else(|error| panic!("{text}: {}", error.cause.text(Lang::En)));
    let outlines: Vec<String> = steps.iter().map(outline_step).collect();
    outlines.join(" ")
}

fn outline_step(step: &Step) -> String {
    let mut outline = format!("{}:{:?}", step.id, step.kind);
    if let Some(agent) = &step.agent {
        outline += &format!("@{agent}");
    }
    for id in &step.after {
        outline += &format!("<{id}");
    }
    if let Some(id) = &step.reviews {
        outline += &format!("!{id}");
    }
    if let Some(id) = &step.asks {
        outline += &format!("?{id}");
    }
    outline
}

#[test]
fn every_way_to_write_a_plan_gives_the_same_steps() {
    for text in [
        "steps:\n- {id: b, agent: grace, after: a}\n- {id: a, agent: nora}",
        "- name: a\n  to: nora\n- name: b\n  assigned_profile: grace\n  needs: [a]",
        "plan:\n  title: T\n  nodes:\n    a: {agent: nora}\n    b: {agent: grace}\n  edges:\n  - a -> b -> main",
        "a: {담당: nora}\nb: {담당: grace, 선행: a}",
        "tasks:\n- a: {agent: nora}\n- b: {agent: grace}\nedges: [{from: a, to: b}]",
        r#"{"nodes": [{"id": "a", "agent": "nora"}, {"id": "b", "agent": "grace"}], "edges": [["a", "b"]]}"#,
        "Here it is:\r\n```yaml\r\n- &x {id: a, agent: nora}\r\n- {<<: *x, id: b, agent: grace, depends-on: A}\r\n```\r\n",
        "Node | Agent\n--|--\n**a** | nora\n`b` | grace\n\n1. a → b",
    ] {
        assert_eq!(outline(text), "a:Build@nora b:Review@grace<a", "{text}");
    }
}

#[test]
fn a_page_sends_work_back_and_asks_without_making_a_cycle() {
    let page = "# 견적 비교\n\n## Graph Goal\n- 메일 -> 비교표\n\n## Nodes (셋)\n\
        | node = 리프 | sub agent | input (handoff) | output | guard (review gate) |\n|---|---|---|---|---|\n\
        | 빠진 조건 묻기 | ask 세션 | 메일 | 질문 | 형식 |\n| 비교표 쓰기 | build 세션 | 메일 | 표 | 근거 |\n\
        | 숫자 대조 | review 세션 | 표 | 판정 | 값 일치 |\n\n## Edges\n```\n비교표 -> 숫자 대조\n\
        숫자 대조 -> 비교표 쓰기  [rework: 틀린 값]\n- 비교표 쓰기 → ask 세션 [ask-back: 모호]\n\
        숫자 대조 -> 메인 보고 [pass / exit]\n```\n## 메모\n나중에 -> 자동화";
    let expected = "빠진-조건-묻기:Ask 비교표-쓰기:Build?빠진-조건-묻기 숫자-대조:Review<비교표-쓰기!비교표-쓰기";
    assert_eq!(
        [outline(page), outline(&page.replace('\n', "\r\n"))],
        [expected; 2]
    );
    let steps = parse_plan(page).unwrap();
    assert_eq!(
        (steps[0].when, steps[1].when),
        (StepRunCondition::Asked, StepRunCondition::Always)
    );
    assert_eq!(
        (
            steps[1].brief.purpose.as_deref(),
            steps[1].brief.done_when.as_deref()
        ),
        (Some("비교표 쓰기"), Some("근거"))
    );
}

const TREE: &str = "goal: Report\ninput: notes\nscope: May\nforbidden: guesses\nchildren:
- name: gather
  done_when: cited
  children: [mail, calls]
- name: write
  after: gather
  forbidden: prices
  children:
  - {name: body, 완료조건: one page}";

#[test]
fn the_leaves_of_a_tree_inherit_fields_and_waits() {
    assert_eq!(
        outline(TREE),
        "mail:Build calls:Build body:Build<mail<calls"
    );
    let brief = parse_plan(TREE).unwrap().remove(2).brief;
    assert_eq!(
        (brief.scope.as_deref(), brief.forbidden.as_deref()),
        (Some("May"), Some("guesses; prices"))
    );
}

#[test]
fn the_hubs_names_and_unfit_ones_are_changed() {
    let ids =
        "result-step:Build fact-check-step:Build 1-10:Build<fact-check-step a-b:Build a-b-2:Build";
    assert_eq!(
        outline("[result, Fact check, {id: 1.10, after: fact}, ../a/b, a b]"),
        ids
    );
}

#[test]
fn a_refusal_names_its_cause_and_line_and_has_a_hint() {
    let many: String = (0..100_000).map(|n| format!("- s{n}\n")).collect();
    let aliases: String = (1..40)
        .map(|n| format!("- &a{n} [*a{0}, *a{0}]\n", n - 1))
        .collect();
    for (text, line, words) in [
        ("", None, "no steps"),
        ("Just do it", None, "no steps"),
        ("- id: a\n  agnet: x", Some(2), "agent?"),
        ("stpes: [a]", Some(1), "steps?"),
        ("- id: a\n  kind: dance", Some(2), "build, ask"),
        ("- id: a\n  after: b\n  after: c", Some(3), "twice"),
        ("- agent: x", Some(1), "no id"),
        ("- a\n- a", Some(2), "“a”"),
        ("- draft\n- id: b\n  after: darft", Some(3), "draft?"),
        (
            "steps: [part one, part two, c]\nedges: [part -> c]",
            Some(2),
            "part-one, part-two",
        ),
        ("steps: [a]\nedges:\n- a ->", Some(3), "a ->"),
        (
            "steps: [x, a, b, c]\nedges: [a -> b -> c -> a, c -> x]",
            None,
            "c → a → b → c",
        ),
        ("- {id: a, after: a}", None, "a → a"),
        ("- [a", Some(1), "YAML"),
        (
            &TREE.replace("  done_when: cited\n", ""),
            Some(7),
            "“mail” lacks",
        ),
        (&many[..600], Some(65), "64"),
        (&many, Some(20_001), "64"),
        (&format!("- &a0 x\n{aliases}"), Some(13), "64"),
    ] {
        let error = parse_plan(text).unwrap_err();
        let message = error.cause.text_with_hint(Lang::En);
        assert!(
            error.line == line && message.contains(words) && error.cause.hint(Lang::Ko).is_some(),
            "{:?} {message}",
            error.line
        );
    }
}

#[test]
fn the_examples_in_the_manual_are_read() {
    let (_, section) = include_str!("../../../docs/task-reference.md")
        .split_once("\n## Plan files\n")
        .unwrap();
    let blocks = section.split("```").skip(1).step_by(2);
    assert!(
        blocks
            .filter(|block| !outline(block.split_once('\n').unwrap().1).is_empty())
            .count()
            >= 3
    );
}

proptest! {
    #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

    #[test]
    fn any_graph_without_a_cycle_comes_back_in_order_with_fit_ids(
        names in prop::collection::hash_set("[a-cA가./İ-]{1,30}( (ask|check))?|result", 1..12),
        pairs in prop::collection::vec((0..12usize, 0..12usize), 0..20),
    ) {
        let mut names: Vec<_> = names.into_iter().collect();
        names.sort();
        let waits = |at: usize| pairs.iter().filter(move |pair| pair.0 == at && pair.1 > at).filter_map(|pair| names.get(pair.1));
        let written = names.iter().enumerate().map(|(at, name)| serde_json::json!({ "id": name, "after": waits(at).collect::<Vec<_>>() }));
        let steps = parse_plan(&serde_json::Value::from_iter(written).to_string()).unwrap();
        prop_assert_eq!(steps.len(), names.len());
        for (at, step) in steps.iter().enumerate() {
            let place = names.iter().position(|name| Some(name) == step.brief.purpose.as_ref()).unwrap();
            let earlier = |name| steps[..at].iter().any(|other| other.brief.purpose.as_ref() == Some(name) && step.after.contains(&other.id));
            prop_assert!(waits(place).all(earlier));
            prop_assert!(step.id.len() <= 60 && !step.id.contains('.') && !step.id.ends_with("-ask") && &*step.id != "result");
        }
        prop_assert_eq!(sort_by_dependencies(steps.clone()).unwrap(), steps);
    }

    #[test]
    fn any_text_is_a_plan_or_an_error_with_a_hint(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "\n", "\n  ", "- ", "a", "가", "steps: ", "children: ", "edges: ", "id: ", "after: ", "[", "]", "{", "}", ", ",
            " -> ", "| node |\n|-|\n", "|", "&x ", "*x", "```", "[rework]",
        ]), 0..24),
    ) {
        prop_assert!(parse_plan(&pieces.concat()).err().is_none_or(|error| error.cause.hint(Lang::En).is_some()));
    }
}
