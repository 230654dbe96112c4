//! Spells the right value for a finding, as nearly as possible in the way that the claim does.

use crate::evidence::reading::{Quantity, format_with_commas};

/// The claim's decimals do not suit a number that is this many times smaller than its own.
const FAR_SMALLER: f64 = 5.0;
/// The decimals of a number that the claim's own would not show well.
const MAX_DECIMALS: usize = 2;

/// Spells `number` in place of `written`, the text of `claimed`. It adds the sign or the digits
/// that it takes to tell the two apart.
pub fn format_correction(claimed: &Quantity, written: &str, number: f64) -> String {
    let like_claim = claimed.format_like(written, number);
    if like_claim == written && number < 0.0 && !claimed.has_sign {
        return format!("-{like_claim}");
    }
    let is_far_smaller = claimed.scale > 1.0 && number.abs() * FAR_SMALLER < claimed.number.abs();
    if like_claim != written && !is_far_smaller {
        return like_claim;
    }

    let is_digit = |c: char| c.is_ascii_digit();
    let (Some(first), Some(last)) = (like_claim.find(is_digit), like_claim.rfind(is_digit)) else {
        return like_claim;
    };
    let (prefix, suffix) = (&like_claim[..first], &like_claim[last + 1..]);
    let unscaled = number.abs() / claimed.scale;
    if unscaled >= 1.0 || claimed.scale == 1.0 {
        let digits = format_with_commas(unscaled, MAX_DECIMALS);
        return format!("{prefix}{digits}{suffix}");
    }
    // "$45,927,000" is plainer than "$0.05 billion".
    let digits = format_with_commas(number.abs(), MAX_DECIMALS);
    format!("{prefix}{digits}{}", without_scale(suffix))
}

/// Returns what follows the scale word that `suffix` starts with: " dollars" for " billion
/// dollars", and 원 for 억원.
fn without_scale(suffix: &str) -> &str {
    let suffix = suffix.trim_start();
    match (suffix.find(' '), suffix.rfind('원')) {
        (_, Some(start)) | (Some(start), None) => &suffix[start..],
        (None, None) => "",
    }
}
