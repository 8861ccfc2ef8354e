use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{CaseResult, Results, Status};
use crate::scenario::Problem;

impl Results {
    /// JUnit XML. A mistake in a file is a test that is in error, so that no report of it looks green.
    pub fn junit(&self) -> String {
        let mut suite = TestSuite::new("framestep");
        suite.set_time(Duration::from_secs_f64(self.seconds));
        suite.add_test_cases(self.mistakes.iter().map(mistake).chain(self.cases.iter().map(case)));
        suite.add_test_cases(self.shortfalls().map(shortfall));
        let mut report = Report::new("framestep");
        report.set_time(Duration::from_secs_f64(self.seconds)).add_test_suite(suite);
        let xml = report.to_string().expect("XML is written to memory");
        // The writer leaves out control characters, but not these, which XML forbids too.
        xml.replace('\u{fffe}', r"\u{fffe}").replace('\u{ffff}', r"\u{ffff}")
    }
}

fn mistake(mistake: &Problem) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message(&mistake.message).set_description(mistake.to_string());
    let mut test = TestCase::new(format!("{}:{}", mistake.place.file, mistake.place.line), status);
    test.set_classname(&mistake.place.file);
    test
}

fn shortfall(shortfall: Problem) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status.set_message(&shortfall.message);
    let mut test = TestCase::new(shortfall.message, status);
    test.set_classname("coverage");
    test
}

fn case(case: &CaseResult) -> TestCase {
    let mut status = match case.status {
        Status::Passed => TestCaseStatus::success(),
        Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        Status::NotRun => TestCaseStatus::skipped(),
    };
    if let Some(problem) = case.problems.first() {
        let mut sentences = case.problems.iter().map(|problem| &problem.explanation.sentence);
        let message = match sentences.find(|sentence| !sentence.is_empty()) {
            Some(sentence) => format!("{}. {sentence}", problem.message),
            None => problem.message.clone(),
        };
        status.set_message(message).set_description(case.explanation());
    }
    let mut test = TestCase::new(case.title(), status);
    test.set_classname(&case.file).set_time(Duration::from_secs_f64(case.seconds));
    test.extra.insert("file".into(), case.file.as_str().into());
    // GitLab and Jenkins show this beside the failure.
    if let Some(picture) = case.files.get("diff").or(case.files.get("actual")) {
        test.set_system_out(format!("[[ATTACHMENT|{picture}]]"));
    }
    test
}
