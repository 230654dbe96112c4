//! Sophie takes the keys and the `allowed_signers` lines that OpenSSH takes.

use super::SIGNERS;
use crate::support::Bench;
use crate::support::queue::pick;

/// Whether a new question can be asked, approved and verified with the present key.
fn can_decide(bench: &Bench) -> bool {
    let asked = bench.run(&["ask", "May I?", "--json"]);
    let Ok(asked) = serde_json::from_str(&asked.stdout) else {
        return false;
    };
    ["approve", "verify"]
        .iter()
        .all(|verb| bench.run(&[verb, &pick(&asked, &["id"])]).code == 0)
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_key_that_is_set_up_can_sign() {
    for kind in [
        "ecdsa -b 256",
        "ecdsa -b 384",
        "ecdsa -b 521",
        "rsa -b 2048",
    ] {
        let bench = Bench::working("");
        bench.ok(&[
            "signing",
            "setup",
            "--key",
            &bench.make_key("chief", kind),
            "--name",
            "chief",
        ]);
        // The numbers in a P-521 signature are a byte shorter half of the time.
        assert!((0..6).all(|_| can_decide(&bench)), "{kind}");
    }
}

#[test]
fn a_key_that_cannot_sign_is_refused_at_set_up() {
    let bench = Bench::working("");
    // A DSA key with small numbers, since recent versions of ssh-keygen make none.
    bench.write(
        "../old.pub",
        "ssh-dss AAAAB3NzaC1kc3MAAAABFwAAAAELAAAAAQQAAAABCA== old\n",
    );
    assert_eq!(
        bench.refusal(&["signing", "setup", "--key", "../old.pub"]),
        "2 unsupported_key"
    );
    assert!(can_decide(&bench));
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_line_makes_a_signer_exactly_where_ssh_keygen_says_so() {
    let bench = Bench::working("");
    bench.signing();
    let public = bench
        .read("../keys/chief.pub")
        .split(' ')
        .take(2)
        .collect::<Vec<_>>()
        .join(" ");
    assert_eq!(
        bench
            .shell("echo x > ../text; ssh-keygen -Y sign -n sophie -f ../keys/chief ../text")
            .code,
        0
    );
    let files = [
        (
            "chief KEY\n*@example.com cert-authority,namespaces=\"git\" KEY",
            true,
        ),
        ("*@example.com cert-authority KEY\nchief KEY", true),
        ("chief KEY\n\"Night Operator\" namespaces=\"git\" KEY", true),
        ("\"chief,Night Operator\"\tKEY the chief's \"laptop", true),
        ("chief namespaces=\"*,!git\" KEY", true),
        ("chief NAMESPACES=\"my files,s?ph*\" KEY", true),
        (
            "chief valid-after=\"20200101UTC\",valid-before=\"99991231Z\" KEY",
            true,
        ),
        ("ch*,!child KEY", true),
        ("chief cert-authority KEY", false),
        ("chief namespaces=\"*,!so*\" KEY", false),
        ("chief valid-before=\"20200101utc\" KEY", false),
        ("*,!chief KEY", false),
    ];
    for (lines, is_signer) in files {
        bench.write(SIGNERS, lines.replace("KEY", &public) + "\n");
        let theirs = format!(
            "ssh-keygen -Y verify -f {SIGNERS} -I chief -n sophie -s ../text.sig < ../text"
        );
        assert_eq!(
            (bench.shell(&theirs).code == 0, can_decide(&bench)),
            (is_signer, is_signer),
            "{lines}"
        );
    }
}
