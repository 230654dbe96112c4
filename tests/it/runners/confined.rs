//! The real programs in the sandbox: their logins, their caches, and what they report of a denial.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use crate::support::Bench;
use crate::support::mock::{Mock, Reply};

/// The logins that Hermes shares among its profiles.
const ROOT_LOGINS: &str = "../.hermes/auth.json";
/// The logins of Scout's own Hermes profile.
const OWN_LOGINS: &str = "../.hermes/profiles/scout/auth.json";
/// The OAuth scope of the tokens that these tests make.
const SCOPE: &str = "inference:invoke";

/// A workspace whose runner is in the sandbox. The real programs call outside hosts by default, so
/// this fails the test if there is any network but loopback.
fn confined_workspace(runner: &str, settings: &str) -> Bench {
    let routes = std::fs::read_to_string("/proc/self/net/route").unwrap();
    assert!(
        routes.lines().count() <= 1,
        "run these as .ci/run does, in a network namespace with only loopback"
    );
    Bench::with_runner(runner, "retries = 0\nsandbox = true", settings)
}

/// A workspace with the real Hermes in the sandbox, which calls the mock as `provider`.
fn hermes(mock: &Mock, provider: &str) -> Bench {
    let bench = confined_workspace("hermes", "");
    let off = json!({ "enabled": false });
    let config = json!({
        "model": { "provider": provider, "default": "mock", "base_url": format!("{}/v1", mock.url), "context_length": 400_000 },
        "security": { "tirith_enabled": false, "allow_lazy_installs": false },
        "model_catalog": off, "curator": off, "lsp": off, "auxiliary": { "title_generation": off },
    });
    bench.write("../.hermes/profiles/scout/config.yaml", config.to_string());
    bench
}

/// An unsigned token that expires in `seconds`.
fn access_token(seconds: i64) -> String {
    let claims = json!({ "scope": SCOPE, "exp": jiff::Timestamp::now().as_second() + seconds });
    let [head, claims] = [json!({ "alg": "none" }), claims]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    format!("{head}.{claims}.dummy")
}

/// Starts a login server that answers every call with new tokens, and returns its URL.
fn start_login_portal() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut caller in listener.incoming().flatten() {
            let mut reader = BufReader::new(&caller);
            let head = reader
                .by_ref()
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty());
            let length = head.filter_map(|line| {
                line.to_lowercase()
                    .strip_prefix("content-length: ")?
                    .parse::<usize>()
                    .ok()
            });
            let mut form = vec![0; length.sum()];
            let _ = reader.read_exact(&mut form);
            let body = json!({ "access_token": access_token(3600), "refresh_token": "second", "expires_in": 3600, "scope": SCOPE });
            let _ = write!(
                caller,
                "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n{body}"
            );
        }
    });
    url
}

#[test]
#[ignore = "needs the real program"]
fn hermes_logs_in_and_saves_a_refreshed_token_where_the_login_was() {
    for file in [ROOT_LOGINS, OWN_LOGINS] {
        let mock = Mock::always(Reply::text("Fine"));
        let portal = start_login_portal();
        let mut bench = hermes(&mock, "nous");
        let login = json!({
            "access_token": access_token(-10), "refresh_token": "first", "scope": SCOPE,
            "portal_base_url": portal, "client_id": "hermes-cli",
        });
        bench.write(
            file,
            json!({ "version": 1, "active_provider": "nous", "providers": { "nous": login } })
                .to_string(),
        );
        bench.variables.extend([
            ("HERMES_PORTAL_BASE_URL", portal),
            ("NOUS_INFERENCE_BASE_URL", mock.url + "/v1"),
        ]);
        assert_eq!(
            bench.run_request(),
            "succeeded done null",
            "{file}: {}",
            bench.ok(&["log", "a"])
        );
        assert_eq!(
            bench.read_json(file)["providers"]["nous"]["refresh_token"],
            "second"
        );
        assert_eq!(
            bench.read_json(OWN_LOGINS)["providers"]["nous"].is_object(),
            file == OWN_LOGINS
        );
    }
}

/// A workspace in which `script` stands in for Hermes, and finds its profile in `$own`. Returns
/// `None` if this system has no sandbox.
fn fake_hermes(script: &str) -> Option<Bench> {
    if !Bench::can_confine() {
        return None;
    }
    let bench = Bench::with_runner("hermes", "sandbox = true", "");
    bench.program("hermes", &format!("own=~/.hermes/profiles/scout\n{script}"));
    for name in [
        "config.yaml",
        "profiles/scout/config.yaml",
        "profiles/other/SOUL.md",
    ] {
        bench.write(&format!("../.hermes/{name}"), "");
    }
    let providers = json!({ "lent": { "tokens": { "refresh_token": "first" } }, "mine": { "refresh_token": "root's" } });
    bench.write(
        ROOT_LOGINS,
        json!({ "unknown": 1, "providers": providers }).to_string(),
    );
    bench.write(
        OWN_LOGINS,
        json!({ "providers": { "mine": { "refresh_token": "own" } } }).to_string(),
    );
    Some(bench)
}

/// The refresh token of the login that the profile borrows from the shared file.
fn lent_token(bench: &Bench) -> Value {
    bench.read_json(ROOT_LOGINS)["providers"]["lent"]["tokens"]["refresh_token"].clone()
}

#[test]
fn a_profile_gets_the_roots_logins_and_nothing_else_of_it() {
    let script = r#"sed -i s/first/second/ $own/auth.json; cd ~/.hermes
        for file in auth.lock shared/new config.yaml new profiles/other/SOUL.md; do
            (: >> $file) 2>/dev/null && echo $file >> $own/allowed
        done"#;
    let Some(bench) = fake_hermes(script) else {
        return;
    };
    bench.run_request();
    assert_eq!(
        bench.lines("../.hermes/profiles/scout/allowed"),
        ["auth.lock", "shared/new"]
    );
    let root = bench.read_json(ROOT_LOGINS);
    assert!(
        lent_token(&bench) == "second" && root["unknown"] == 1,
        "{root}"
    );
    assert_eq!(root["providers"]["mine"]["refresh_token"], "root's");
    assert_eq!(
        bench.read_json(OWN_LOGINS),
        json!({ "providers": { "mine": { "refresh_token": "own" } } })
    );
    assert_eq!(
        bench
            .path(ROOT_LOGINS)
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o077,
        0
    );
}

#[test]
fn a_lent_login_replaces_no_newer_one_and_an_emptied_one_is_not_returned() {
    let newer =
        "sed -i s/first/second/ $own/auth.json; root=$(sed s/first/newer/ ~/.hermes/auth.json)
        echo \"$root\" > ~/.hermes/auth.json";
    for (script, kept) in [
        (newer, "newer"),
        ("sed -i 's/\"first\"/null/' $own/auth.json", "first"),
    ] {
        let Some(bench) = fake_hermes(script) else {
            return;
        };
        bench.run_request();
        assert_eq!(lent_token(&bench), kept);
    }
}

#[test]
fn the_next_attempt_returns_a_login_that_a_killed_supervisor_has_left() {
    let Some(bench) = fake_hermes("sed s/first/second/ $own/auth.json > $own/left") else {
        return;
    };
    bench.run_request();
    bench.write(OWN_LOGINS, bench.read("../.hermes/profiles/scout/left"));
    assert_eq!(lent_token(&bench), "first");
    bench.enqueue("b");
    bench.drain();
    assert_eq!(lent_token(&bench), "second");
}

#[test]
#[ignore = "needs the real programs"]
fn a_write_that_a_tool_is_denied_is_shown_with_the_line_that_allows_it() {
    for program in ["hermes", "claude"] {
        let outside = tempfile::tempdir().unwrap();
        let folder = outside.path().canonicalize().unwrap().display().to_string();
        let path = format!("{folder}/note.md");
        let mock = Mock::new(move |call| match call.tools_used() {
            0 => Reply::Write(path.clone(), "A note."),
            _ => Reply::text("It is done."),
        });
        // The program's own guards are off, so that only the sandbox is in the way.
        let bench = if program == "hermes" {
            let bench = hermes(&mock, "custom");
            let unguarded =
                "kind = 'hermes'\ncommand = ['env', '-u', 'HERMES_WRITE_SAFE_ROOT', 'hermes']";
            bench.write("sophie.toml", bench.read("sophie.toml") + unguarded);
            bench
        } else {
            let mut bench = confined_workspace("claude", "args = ['--add-dir', '/']");
            bench.variables.extend([
                ("ANTHROPIC_BASE_URL", mock.url.clone()),
                ("ANTHROPIC_API_KEY", "dummy".into()),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".into()),
            ]);
            bench
        };
        bench.run_request();
        let shown = bench.facts("a", &["error", "risks"]).replace('\\', "");
        assert!(
            shown.contains(&format!("writable = [\"{folder}\"]")),
            "{shown}\n{}",
            bench.ok(&["log", "a"])
        );
    }
}

#[test]
#[ignore = "needs Python and npm"]
fn multiprocessing_pip_and_npm_work() {
    let bench = confined_workspace("mine", "command = ['sh', '-e', 'worker.sh']");
    let script = r#"python3 -c 'import multiprocessing as m; m.Pool(1).map(abs, [1])'
        cd "$TMPDIR"; python3 -m venv env; touch "$(env/bin/pip cache dir)/x"
        mkdir p; echo '{"name": "p", "version": "1.0.0"}' > p/package.json
        npm pack --silent ./p; npm cache add --offline ./p-1.0.0.tgz"#;
    bench.write("worker.sh", script);
    assert_eq!(
        bench.run_request(),
        "succeeded done null",
        "{}",
        bench.ok(&["log", "a"])
    );
}
