//! Compares the processor time of a 60-step plan with that of a 6-step one.

use crate::support::Bench;

pub fn measure() {
    let [short, long] = [6, 60].map(cpu_seconds);
    println!(
        "a plan of 6 steps: {short:.2} s of processor time; of 60 steps: {long:.2} s ({:.0}x)",
        long / short
    );
}

/// Each step waits for the one before it.
fn cpu_seconds(steps: usize) -> f64 {
    let bench = Bench::new();
    bench.ok(&["init", "--no-agents"]);
    bench.write(
        "sophie.toml",
        "[runners.mine]\ncommand = ['echo', 'Fine']\n[dispatch]\nrunner = 'mine'\n",
    );
    let mut contract =
        "goal: Count the boxes\nassigned_profile: mason\nsteps:\n  - {id: s0, agent: mason}\n"
            .to_owned();
    for step in 1..steps {
        contract += &format!(
            "  - {{id: s{step}, agent: mason, after: [s{}]}}\n",
            step - 1
        );
    }
    bench.write("contract.yaml", contract);

    let before = children_cpu_seconds();
    bench.ok(&["submit", "--contract", "contract.yaml"]);
    bench.drain();
    let seconds = children_cpu_seconds() - before;
    assert_eq!(bench.columns("pending", &["kind"]), ["approval"]);
    seconds
}

/// The fields `cutime` and `cstime`, which count in hundredths of a second.
fn children_cpu_seconds() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    let fields = stat.rsplit(") ").next().unwrap().split(' ');
    fields
        .skip(13)
        .take(2)
        .map(|ticks| ticks.parse::<f64>().unwrap() / 100.0)
        .sum()
}
