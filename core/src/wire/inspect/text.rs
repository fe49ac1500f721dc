//! Writes a report within its budget.

use super::{Entry, Finding, Report};
use crate::{
    outline::tokens::estimate,
    text::{clip, visible},
};

/// In tokens: 1,500, less the label round a report and the lines after it.
pub const BUDGET: usize = 1400;
/// In bytes, so that no one line can crowd out the rest.
const LONGEST_LINE: usize = 320;
/// For the closing line of a finding, and for that of the report.
const CLOSING: usize = 16;
/// How many members each finding has got after each round of sharing out the budget.
const SHARES: [usize; 3] = [5, 12, usize::MAX];
/// The best findings get their second share before the others get anything.
const LEADERS: usize = 3;

impl Entry {
    /// `filter(min, max)` or `rows: {name: string}[12]`.
    pub fn line(&self) -> String {
        let Self { path, parameters, about } = self;
        let line = match parameters {
            Some(parameters) => format!("{path}({parameters}) {about}"),
            None if about.is_empty() => path.clone(),
            None => format!("{path}: {about}"),
        };
        visible(&clip(line.trim_end(), LONGEST_LINE)).replace('\n', " ")
    }
}

impl Report {
    /// At most about `budget` tokens.
    pub fn text(&self, budget: usize) -> String {
        let mut left = budget.saturating_sub(CLOSING);
        let mut afford = |line: String, extra: usize| {
            left = left.checked_sub(estimate(&line) + 1 + extra)?;
            Some(line)
        };
        let mut shown: Vec<(&Finding, Vec<String>)> = Vec::new();
        for (round, share) in SHARES.into_iter().enumerate() {
            for (place, finding) in self.findings.iter().enumerate() {
                if round == 0 {
                    let closing = if finding.members.len() > share { CLOSING / 3 } else { 0 };
                    let Some(head) = afford(finding.head.line(), closing) else { break };
                    shown.push((finding, vec![head]));
                }
                let Some((_, lines)) = shown.get_mut(place) else { break };
                let share = if place < LEADERS { share.max(SHARES[1]) } else { share };
                let members = finding.members.iter().take(share).skip(lines.len() - 1);
                lines.extend(members.map_while(|m| afford(format!("  {}", m.line()), 0)));
            }
        }
        let left_out = self.left_out.saturating_add(self.findings.len() - shown.len());
        let mut all = Vec::new();
        for (finding, lines) in shown {
            let more = finding.left_out.saturating_add(finding.members.len() + 1 - lines.len());
            all.extend(lines);
            all.extend((more > 0).then(|| format!("  … {more} more")));
        }
        all.extend((left_out > 0).then(|| format!("… {left_out} more; narrow with query or path")));
        all.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::{super::tests::entry, *};

    fn report(findings: usize, members: usize) -> Report {
        let members = vec![entry(".filter", Some("min"), ""); members];
        let finding = Finding { head: entry("app", None, ""), members, left_out: 0 };
        Report { findings: vec![finding; findings], ..Report::default() }
    }

    #[test]
    fn what_fits_is_whole() {
        assert_eq!(report(1, 2).text(BUDGET), "app\n  .filter(min)\n  .filter(min)");
    }

    #[test]
    fn what_is_cut_is_counted() {
        let text = report(200, 40).text(BUDGET);
        assert!(estimate(&text) <= BUDGET, "{}", estimate(&text));
        let shown = text.matches("app\n").count();
        assert!(text.ends_with(&format!("… {} more; narrow with query or path", 200 - shown)));
        assert!(text.contains("  … 28 more\n") && text.contains("  … 35 more\n"));
    }
}
