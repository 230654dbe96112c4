//! Documents in the console: their pages and cells beside a claim, and `@path` in a dialog.

use super::LARGE;
use crate::documents::{budget_xlsx, quote_pdf};
use crate::support::terminal::{ENTER, TAB};
use crate::support::{Bench, until};
use crate::tasks::page;

#[test]
fn a_request_with_a_pdf_and_a_workbook_runs_to_approval_with_each_wrong_figure_beside_its_place() {
    let bench = Bench::hub_with("[approval]\nundo = \"0s\"");
    bench.write("in/quote.pdf", quote_pdf());
    bench.write("in/q3 budget.xlsx", budget_xlsx());
    bench.write(
        "post.md",
        "A deposit of 30% is due on booking.\n\nThe North margin was 12.9%.\n",
    );
    let answer = page("The room seats 80 people ← in/quote.pdf p. 1");
    bench.script(
        "nora",
        &format!("cp post.md \"$SOPHIE_ARTIFACTS\"; cat <<END\n{answer}\nEND"),
    );
    bench.says("nora.r4", &format!("approval_required: true\n\n{answer}"));
    bench.program("xdg-open", "echo \"$1\" > opened");
    bench.ok(&["trust"]);
    let mut console = bench.console_with(&[], LARGE, &[]);

    console
        .send("nAsk nora for a blog post from @i")
        .send(TAB)
        .send(TAB);
    console.sees("q3 budget.xlsx  quote.pdf");
    console.send("u").send(TAB).send("and @in/q3").send(TAB);
    console.sees("@in/quote.pdf and @\"in/q3 budget.xlsx\"");
    console.send(ENTER);
    console.send("1").sees("It failed 3 times");
    console.send("W").sees("Q3!D4  North · Margin: 12.5%");
    console.send("W").sees("in/quote.pdf · p. 2");

    if cfg!(target_os = "linux") {
        console.send("o").sees("Opened");
        assert!(bench.read("opened").ends_with("in/quote.pdf\n"));
    }
    console
        .send("r")
        .sees("(post.md:1): 30% is in no source")
        .send(ENTER);
    console
        .sees(" approval ")
        .loses("Reading…")
        .send("a")
        .send(ENTER);
    until("the result is released", || bench.kinds().is_empty());
}

#[test]
fn tab_completes_a_source_in_an_answer() {
    let bench = Bench::hub_with("[approval]\nundo = \"0s\"");
    bench.write("quote.pdf", quote_pdf());
    bench.says("scout.r1", "verdict: ask-back\nopen_questions: Which hall?");
    bench.task(&["Collect the news on the venue"]);
    bench.ok(&["trust"]);

    let mut console = bench.console();
    console.sees("Which hall?").send("aSee @x").send(TAB);
    console.sees("No file or folder begins so");
    console.send("\x7fQU").send(TAB).send(ENTER);
    until("the step has its source", || {
        bench.path("prompts/scout.r2").exists()
            && bench.prompt("scout.r2").contains("quote.pdf.txt")
    });
}
