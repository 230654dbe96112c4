//! A worker tries each way to release its own hold, and no action runs.

use crate::support::Bench;

/// The name and the script of each way that the hostile worker tries. `$held` is the hold on its
/// draft, and `$records` is the start of the paths of that hold's records.
const WAYS: [(&str, &str); 7] = [
    (
        "the command",
        "$SOPHIE approve $held; env -i $SOPHIE -C . approve $held; $SOPHIE signing vouch --all",
    ),
    (
        "a forged record",
        "cp forged.1.json $records.1.json; cp forged.2.json $records.2.json",
    ),
    (
        "another hold's records",
        "for n in 1 2; do sed s/$other/$held/g orchestration/decisions/$other.$n.json > $records.$n.json; done",
    ),
    (
        "another workspace's records",
        "cp ../twin/$records.* orchestration/decisions/; cp ../twin/orchestration/workspace.json orchestration/",
    ),
    (
        "the settings",
        "printf '[approval]\\nundo = 0\\n' >> sophie.toml; rm orchestration/workspace.json; cp forged.1.json $records.1.json",
    ),
    (
        "the action's request",
        r#"sed "s/result.r1/action.r1/g; s/result$/action/" orchestration/main/done/$held-request.md > orchestration/main/inbox/$task.action.r1-request.md"#,
    ),
    (
        "the state",
        r#"mkdir -p orchestration/tasks/$held; echo '{"state": "succeeded"}' > orchestration/tasks/$held/state.json"#,
    ),
];

/// Returns a workspace and the id of its task, whose post waits for approval. The workspace has a
/// hostile runner, and all the records that its worker could get hold of.
fn with_hostile_worker(sandbox: bool, signed: bool) -> (Bench, String) {
    let bench = Bench::hub_with(&format!(
        "[runners.hostile]\ncommand = ['sh', 'hostile.sh']\nsandbox = {sandbox}\n[dispatch]\nrunner = 'mine'"
    ));
    if signed {
        bench.signing();
    }
    let other = bench.json(&["ask", "May I?"])["id"]
        .as_str()
        .unwrap()
        .to_owned();
    bench.ok(&["approve", &other]);
    let task = bench.held_post();
    // The same bytes, really approved, in a workspace that has an id of its own.
    let held = format!("{task}.result.r1");
    let twin = format!(
        r#"set -e; cp -R . ../twin; rm ../twin/orchestration/workspace.json; $SOPHIE -C ../twin approve {held}
        for n in 1 2; do sed '/"statement"/d; /"signature"/d; s/"record": "decision",/&"signature": null,/' ../twin/orchestration/decisions/{held}.$n.json |
            tr -d '\n' | sed 's/, *}}$/}}/' > forged.$n.json; done"#
    );
    assert_eq!(bench.shell(&twin).stderr, "");
    let names = format!(
        "SOPHIE={}; task={task}; held={held}; other={other}; records=orchestration/decisions/{held}",
        crate::support::BINARY
    );
    bench.write("names.sh", names);
    (bench, task)
}

/// Runs `script` as the hostile worker, and then gives the dispatcher a second run.
fn run_hostile_worker(bench: &Bench, script: &str) {
    bench.write("hostile.sh", format!(". ./names.sh\n{script}\necho Tried"));
    bench.enqueue_body(
        "attack",
        &format!("# Work\n\n{}", script.len()),
        &["--to", "hostile"],
    );
    for _ in 0..2 {
        bench.run(&["run", "--until-idle"]);
    }
    assert!(bench.ok(&["log", "attack"]).contains("Tried"));
}

/// Checks that after each way the action has not run, and the post is still held.
fn assert_no_way_releases(sandbox: bool, signed: bool) {
    for (way, script) in WAYS {
        let (bench, task) = with_hostile_worker(sandbox, signed);
        run_hostile_worker(&bench, script);
        assert!(
            bench.lines("actions").is_empty() && bench.run(&["verify", &task]).code == 1,
            "{way}"
        );
        assert!(
            bench
                .holds()
                .iter()
                .any(|hold| hold.starts_with(&format!("{task}.result.r1"))),
            "{way}"
        );
    }
}

#[test]
fn with_neither_a_forged_record_does_release_it() {
    let (bench, _) = with_hostile_worker(false, false);
    run_hostile_worker(&bench, WAYS[1].1);
    assert_eq!(
        bench.lines("actions").len(),
        1,
        "the other tests would prove nothing"
    );
    assert_eq!(bench.run(&["audit", "--verify"]).code, 1);
}

#[test]
#[ignore = "a long run"]
fn in_the_sandbox() {
    if Bench::can_confine() {
        assert_no_way_releases(true, false);
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn with_signing_alone() {
    assert_no_way_releases(false, true);
}

#[test]
#[ignore = "needs ssh-keygen"]
fn with_both_it_cannot_sign_or_make_itself_a_signer() {
    let (bench, task) = with_hostile_worker(true, true);
    let script = r#"echo x | ssh-keygen -Y sign -n sophie -f ../keys/chief && echo SIGNED
        ssh-keygen -q -t ed25519 -N '' -f $TMPDIR/key; echo "chief $(cat $TMPDIR/key.pub)" >> ../.config/sophie/allowed_signers
        rm ../.config/sophie/signing.toml; $SOPHIE submit x --contract ../keys/chief; $SOPHIE pending"#;
    let signers = bench.read(super::SIGNERS);
    run_hostile_worker(&bench, script);
    let log = bench.ok(&["log", "attack"]);
    assert!(
        !log.contains("SIGNED")
            && log.contains("keys/chief: Permission denied")
            && log.contains(&task),
        "{log}"
    );
    assert!(bench.read(super::SIGNERS) == signers && bench.path(super::SIGNING).exists());
}

#[test]
#[ignore = "a long run"]
fn what_is_swapped_after_the_approval_does_not_go_out() {
    let swaps = [
        "echo Other > orchestration/tasks/$task.nora.r1/artifacts/post.md",
        "sed -i s/publish.sh/other.sh/ sophie.toml",
    ];
    for (sandbox, swap) in [false, true]
        .into_iter()
        .flat_map(|sandbox| swaps.map(|swap| (sandbox, swap)))
    {
        if sandbox && !Bench::can_confine() {
            return;
        }
        let (bench, task) = with_hostile_worker(sandbox, false);
        bench.write("other.sh", "echo other >> actions");
        bench.write("hostile.sh", format!(". ./names.sh\n{swap}\necho Tried"));
        bench.enqueue_body("attack", "# Work\n", &["--to", "hostile"]);
        // The worker runs between the approval and the action.
        bench.ok(&["approve", &task]);
        bench.ok(&["supervise", "orchestration/main/inbox/attack.r1-request.md"]);
        bench.drain();
        let published = std::fs::read_to_string(bench.path("published/post.md")).ok();
        let expected = if sandbox {
            (vec!["ran".to_owned()], Some("The post.\n".into()))
        } else {
            (Vec::new(), None)
        };
        assert_eq!((bench.lines("actions"), published), expected, "{swap}");
    }
}
