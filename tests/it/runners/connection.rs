//! How a call reaches an endpoint: its fields, its proxy, its certificate, and a server that
//! stalls.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::support::mock::{Mock, Reply};
use crate::support::queue::Background;
use crate::support::{Bench, until};

/// Serves one connection on the loopback address, and gives that address.
fn serve_once(serve: impl FnOnce(TcpStream) -> io::Result<()> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || serve(listener.accept()?.0));
    address
}

/// Joins a proxy's caller to the mock, whatever host it has asked for.
fn tunnel(mut caller: TcpStream, mock_url: &str) -> io::Result<()> {
    let mut server = TcpStream::connect(mock_url.trim_start_matches("http://"))?;
    let mut from = caller.try_clone()?;
    let mut to = server.try_clone()?;
    thread::spawn(move || io::copy(&mut from, &mut to));
    io::copy(&mut server, &mut caller)?;
    Ok(())
}

/// A workspace with a proxy in `variable`. Its endpoint is under `.invalid`, where no name
/// resolves, so only the proxy can make a call succeed.
fn behind_proxy(variable: &'static str, value: String) -> Bench {
    let mut bench = Bench::with_runner("far", "retries = 0", "url = \"http://model.invalid/v1\"");
    bench.variables.push((variable, value));
    bench
}

#[test]
fn a_field_that_the_server_lacks_is_renamed_or_left_out() {
    let mock = Mock::new(|call| match call.body.as_object().unwrap() {
        body if body.contains_key("max_tokens") => {
            Reply::Error(400, "", "Use 'max_completion_tokens' instead.".into())
        }
        body if body.contains_key("stream_options") => {
            Reply::Error(422, "", "stream_options: not permitted".into())
        }
        _ => Reply::text("Fine"),
    });
    assert_eq!(
        Bench::with_endpoint(&mock, "", "max_tokens = 4000").run_request(),
        "succeeded done null"
    );
    assert_eq!(
        (
            mock.calls().len(),
            &mock.calls()[2].body["max_completion_tokens"]
        ),
        (3, &json!(4000))
    );

    let mock = Mock::always(Reply::Error(
        400,
        "",
        "max_completion_tokens is too large".into(),
    ));
    assert_eq!(
        Bench::with_endpoint(&mock, "", "max_tokens = 4000").run_request(),
        "failed null api_error"
    );
    assert_eq!(mock.calls().len(), 2);
}

#[test]
fn a_call_goes_through_a_socks_proxy() {
    let url = Mock::always(Reply::text("Fine")).url;
    let proxy = serve_once(move |mut caller| {
        let mut head = [0; 5];
        caller.read_exact(&mut head[..2])?;
        caller.read_exact(&mut vec![0; head[1].into()])?;
        caller.write_all(&[5, 0])?;
        // The request ends with the host's name, after its length, and the port.
        caller.read_exact(&mut head)?;
        caller.read_exact(&mut vec![0; usize::from(head[4]) + 2])?;
        caller.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        tunnel(caller, &url)
    });
    assert_eq!(
        behind_proxy("ALL_PROXY", format!("socks5h://{proxy}")).run_request(),
        "succeeded done null"
    );
}

#[test]
fn a_call_goes_through_an_http_proxy() {
    let url = Mock::always(Reply::text("Fine")).url;
    let proxy = serve_once(move |mut caller| {
        BufReader::new(&caller)
            .lines()
            .map_while(Result::ok)
            .find(String::is_empty);
        caller.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        tunnel(caller, &url)
    });
    assert_eq!(
        behind_proxy("http_proxy", proxy).run_request(),
        "succeeded done null"
    );
}

#[test]
fn a_proxy_that_cannot_be_used_stops_the_call_and_its_password_is_not_shown() {
    let bench = behind_proxy("all_proxy", "gopher://me:hunter2@127.0.0.1:1".into());
    assert_eq!(bench.run_request(), "failed null api_error");
    assert!(
        bench.reasons().contains("all_proxy names no proxy")
            && !bench.all_file_text().contains("hunter2")
    );
}

#[test]
fn a_server_that_stalls_is_given_up_though_it_keeps_the_connection_alive() {
    let stuck = serve_once(|mut caller| {
        caller.write_all(
            b"HTTP/1.1 200 OK\r\n\r\ndata: {\"choices\":[{\"delta\":{\"content\":\"Half\"}}]}\n\n",
        )?;
        loop {
            caller.write_all(b": still here\n\ndata: {\"choices\":[]}\n\n")?;
            thread::sleep(Duration::from_millis(50));
        }
    });
    for url in [Mock::always(Reply::Hang).url, format!("http://{stuck}")] {
        let bench = Bench::with_runner(
            "local",
            "retries = 0",
            &format!("url = '{url}'\nstall_timeout = '500ms'"),
        );
        assert_eq!(bench.run_request(), "failed null unavailable");
        assert!(
            bench.reasons().contains("stall_timeout"),
            "{}",
            bench.reasons()
        );
    }
}

#[test]
#[ignore = "needs openssl"]
fn a_bad_certificate_is_not_retried_and_the_advice_mends_it() {
    let as_advised =
        "-addext basicConstraints=critical,CA:FALSE -addext subjectAltName=DNS:localhost";
    for (flags, is_trusted, said) in [
        ("", true, "CA:FALSE"),
        (as_advised, false, "SSL_CERT_FILE"),
        (as_advised, true, "not a chat completion"),
    ] {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let mut bench =
            Bench::with_runner("local", "", &format!("url = 'https://localhost:{port}/v1'"));
        let make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost";
        assert_eq!(
            bench
                .shell(&format!("{make} -keyout key.pem -out cert.pem {flags}"))
                .code,
            0
        );
        // The server sends its standard input to the first caller that completes the handshake.
        let mut server = Command::new("openssl");
        server.args([
            "s_server",
            "-key",
            "key.pem",
            "-cert",
            "cert.pem",
            "-accept",
            &format!("127.0.0.1:{port}"),
        ]);
        let printed = std::fs::File::create(bench.path("printed")).unwrap();
        server
            .current_dir(&bench.root)
            .stdin(Stdio::piped())
            .stdout(printed)
            .stderr(Stdio::null());
        let server = Background(server.spawn().unwrap());
        until("it listens", || bench.read("printed").contains("ACCEPT"));
        server
            .0
            .stdin
            .as_ref()
            .unwrap()
            .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")
            .unwrap();
        if is_trusted {
            bench.variables.push((
                "SSL_CERT_FILE",
                bench.path("cert.pem").display().to_string(),
            ));
        }
        assert_eq!(
            bench.run_request(),
            "failed null api_error",
            "{}",
            bench.ok(&["log", "a"])
        );
        assert!(bench.reasons().contains(said), "{}", bench.reasons());
    }
}
