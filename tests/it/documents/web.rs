//! URLs as sources. Every server here is the test's own, on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

use super::{cp949, quote_pdf};
use crate::support::queue::pick;
use crate::support::{Bench, Ran};
use crate::tasks::page;

const GOAL: &str = "Collect the news on prices";
const FETCH: &str = "[evidence]\nfetch = true";

pub struct Site {
    port: u16,
    /// The head of each request that the site has had.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Site {
    /// `/to/URL` redirects to that URL.
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let reply = reply_to(head[0].split(' ').nth(1).unwrap());
                log.lock().unwrap().push(head.join("\n"));
                let _ = stream.write_all(&reply);
            }
        });
        Self { port, requests }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    /// Runs a command for which this site counts as a public one.
    fn run_as_public(&self, bench: &Bench, args: &[&str]) -> Ran {
        Ran::of(
            bench
                .command(args)
                .env("SOPHIE_TEST_PUBLIC_PORT", self.port.to_string()),
        )
    }

    /// Checks `claim` with this site as a public one, and returns its mark and its first finding.
    fn check(&self, bench: &Bench, claim: &str) -> String {
        bench.write("page.md", format!("- {claim}\n"));
        let ran = self.run_as_public(bench, &["check", "page.md", "--evidence-only", "--json"]);
        let report: Value = serde_json::from_str(&ran.stdout).unwrap();
        let claim = &report["claims"][0];
        let finding = &claim["findings"][0];
        format!("{} {} {}", claim["mark"], finding["kind"], finding["why"]).replace('"', "")
    }
}

fn reply_to(path: &str) -> Vec<u8> {
    let (head, body) = match path {
        "/prices" => (
            "200 OK\r\nContent-Type: text/html".to_owned(),
            b"<h1>Prices</h1><p>The team plan costs $24 a seat.<script>let old = 19</script>"
                .to_vec(),
        ),
        "/korean" => (
            "200 OK\r\nContent-Type: text/html; charset=euc-kr".to_owned(),
            cp949("<meta charset=windows-1252><p>환불 340건"),
        ),
        "/download" => (
            "200 OK\r\nContent-Type: application/octet-stream".to_owned(),
            quote_pdf(),
        ),
        _ if path.starts_with("/hub/") => ("200 OK".to_owned(), b"{}".to_vec()),
        "/huge" => ("200 OK\r\nContent-Length: 99000000".to_owned(), Vec::new()),
        "/loop" => ("302 Found\r\nLocation: /loop".to_owned(), Vec::new()),
        _ => match path.strip_prefix("/to/") {
            Some(url) => (
                format!("302 Found\r\nSet-Cookie: a=b\r\nLocation: {url}"),
                Vec::new(),
            ),
            None => ("404 Not Found".to_owned(), Vec::new()),
        },
    };
    [
        format!("HTTP/1.1 {head}\r\nConnection: close\r\n\r\n").into_bytes(),
        body,
    ]
    .concat()
}

#[test]
fn the_operators_url_is_fetched_once_and_claims_that_cite_it_are_checked() {
    let site = Site::new();
    let url = site.url("/prices");
    let bench = Bench::hub();
    bench.says(
        "scout.r1",
        &page(&format!("The team plan costs $19 a seat ← {url}")),
    );
    bench.says(
        "scout.r2",
        &page(&format!("The team plan costs $24 a seat ← {url}#team")),
    );

    bench.ok(&["submit", GOAL, "--input", &url, "--dry-run"]);
    assert!(site.requests().is_empty());
    let id = bench.task(&[GOAL, "--input", &url]);
    assert_eq!(bench.facts(&format!("{id}.scout.r1"), &["gate"]), "rework");
    assert_eq!(bench.facts(&format!("{id}.scout.r2"), &["gate"]), "pass");
    assert_eq!(site.requests().len(), 1);

    let folder = format!("workspace/jobs/{id}/inputs/web");
    let names = bench.names(&folder);
    let record = names.iter().find(|name| name.ends_with(".json")).unwrap();
    let record = bench.read_json(&format!("{folder}/{record}"));
    let file = pick(&record, &["file"]);
    assert_eq!(record["url"], url);
    assert!(file.contains(&id[..4]) && file.ends_with(".html"), "{file}");
    assert!(
        bench
            .prompt("scout.r1")
            .contains(&format!("{folder}/{file}"))
    );
}

#[test]
fn a_url_that_cannot_be_fetched_makes_no_task() {
    let site = Site::new();
    let bench = Bench::hub();
    for (path, cause) in [
        ("/gone", "404"),
        ("/huge", "over 32 MiB"),
        ("/loop", "redirects"),
    ] {
        let ran = bench.run(&["submit", GOAL, "--input", &site.url(path)]);
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{ran:?}");
    }
    assert_eq!(bench.json(&["tasks"]), Value::Array(Vec::new()));
}

#[test]
fn an_agents_url_is_not_fetched_unless_the_settings_say_so() {
    let site = Site::new();
    let claim = format!("The team plan costs $19 a seat ← {}", site.url("/prices"));
    assert_eq!(site.check(&Bench::hub(), &claim), "doubt url null");
    assert!(site.requests().is_empty());
    assert_eq!(
        site.check(&Bench::hub_with(FETCH), &claim),
        "wrong missing null"
    );
}

#[test]
fn a_steps_url_is_fetched_once_for_all_its_revisions_and_never_by_showing_it() {
    let site = Site::new();
    let url = site.url("/prices");
    let bench = Bench::hub_with(FETCH);
    bench.says(
        "scout.r1",
        &page(&format!("The team plan costs $19 a seat ← {url}")),
    );
    bench.says(
        "scout.r2",
        &page(&format!("The team plan costs $24 a seat ← {url}")),
    );
    let id = bench.submit(&[GOAL]);
    site.run_as_public(&bench, &["run", "--until-idle"]);

    let record = bench.read_json(&format!("orchestration/tasks/{id}.scout.r2/gate.json"));
    assert_eq!(
        pick(&record["claims"][0], &["mark", "meaning"]),
        "ok confirmed"
    );
    assert!(record["claims"][0]["citations"][0]["fetched_at"].is_string());
    bench.ok(&["show", &format!("{id}.scout.r2")]);
    assert_eq!(site.requests().len(), 1);
}

#[test]
fn a_pdf_and_a_page_in_a_legacy_encoding_are_read_from_their_urls() {
    let site = Site::new();
    let bench = Bench::hub_with(FETCH);
    for (claim, path) in [
        ("The deposit is 20%", "/download"),
        ("환불 340건", "/korean"),
    ] {
        let outcome = site.check(&bench, &format!("{claim} ← {}", site.url(path)));
        assert_eq!(outcome, "ok null null", "{path}");
    }
}

#[test]
fn an_agent_reaches_no_private_address_by_a_url_or_by_a_redirect() {
    let (public, private) = (Site::new(), Site::new());
    let bench = Bench::hub_with(FETCH);
    let hidden = private.url("/prices");
    for url in [
        hidden.clone(),
        hidden.replace("127.0.0.1", "localhost"),
        public.url(&format!("/to/{hidden}")),
    ] {
        let outcome = public.check(&bench, &format!("It costs $24 ← {url}"));
        assert_eq!(outcome, "doubt url not_public", "{url}");
    }
    assert!(private.requests().is_empty());
}

#[test]
fn a_redirect_carries_no_cookie_and_leads_to_no_other_scheme() {
    let site = Site::new();
    let bench = Bench::hub_with(FETCH);
    let claim = |path| format!("The team plan costs $24 a seat ← {}", site.url(path));
    assert_eq!(site.check(&bench, &claim("/to//prices")), "ok null null");
    assert!(!site.requests()[1].to_lowercase().contains("cookie"));
    assert_eq!(
        site.check(&bench, &claim("/to/file:///page.md")),
        "doubt url not_http"
    );
}

#[test]
fn a_url_that_a_worker_submits_counts_as_an_agents() {
    let site = Site::new();
    for (settings, cause) in [("", "fetch_is_off"), (FETCH, "not public")] {
        let bench = Bench::hub_with(settings);
        let submit = format!(
            "submit --json 'Collect more news' -i {}",
            site.url("/prices")
        );
        bench.script(
            "scout",
            &format!("'{}' {submit} 2> refusal", crate::support::BINARY),
        );
        bench.task(&[GOAL]);
        assert!(
            bench.read("refusal").contains(cause),
            "{}",
            bench.read("refusal")
        );
    }
    assert!(site.requests().is_empty());
}
