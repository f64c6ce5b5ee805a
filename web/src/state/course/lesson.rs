//! Reads a lesson's file, as `docs/lessons.md` describes it. The list of lessons has the same form.

use std::rc::Rc;

#[derive(Debug, PartialEq, Eq)]
pub struct Lesson {
    pub name: String,
    pub title: String,
    pub steps: Vec<Rc<LessonStep>>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct LessonStep {
    /// The name in links, such as `cfa.push`.
    pub slug: String,
    pub title: String,
    /// The step's `key: value` lines, and then the lesson's.
    pub(super) fields: String,
    pub body: String,
    pub predict: String,
    pub attempt: String,
    pub hint: String,
    pub why: String,
}

/// One possible prediction.
#[derive(Debug, PartialEq)]
pub struct Choice<'a> {
    pub label: &'a str,
    /// What the simulator reads if the prediction is right.
    pub value: &'a str,
}

impl Lesson {
    /// `None` if the text is something else, such as a server's page for a missing file.
    pub fn parse(name: &str, text: &str) -> Option<Self> {
        let text = without_expressions(text);
        let mut parts = text.strip_prefix("# ")?.split("\n## ");
        let (title, shared) = parts.next()?.split_once('\n')?;
        let steps: Option<Vec<_>> =
            parts.map(|part| LessonStep::parse(name, part, shared)).collect();
        let steps = steps.filter(|steps| !steps.is_empty())?;
        Some(Self { name: name.to_owned(), title: title.to_owned(), steps })
    }

    /// A lesson's bare name stands for its first step.
    pub fn position(&self, slug: &str) -> Option<usize> {
        self.steps.iter().position(|step| step.slug == slug || self.name == slug)
    }
}

impl LessonStep {
    fn parse(lesson: &str, text: &str, shared: &str) -> Option<Rc<Self>> {
        let (header, text) = text.split_once("\n\n")?;
        let (heading, fields) = header.split_once('\n').unwrap_or((header, ""));
        let (name, title) = heading.split_once(": ")?;
        let (text, why) = cut(text, "### Why\n");
        let (text, hint) = cut(text, "### Hint\n");
        let (text, attempt) = cut(text, "### Try\n");
        let (body, predict) = cut(text, "### Predict\n");
        Some(Rc::new(Self {
            slug: if lesson.is_empty() { name.to_owned() } else { format!("{lesson}.{name}") },
            title: title.to_owned(),
            fields: format!("{fields}\n{shared}"),
            body: body.to_owned(),
            predict,
            attempt,
            hint,
            why,
        }))
    }

    pub fn field(&self, key: &str) -> Option<&str> {
        self.fields(key).next()
    }

    pub fn fields(&self, key: &str) -> impl Iterator<Item = &str> {
        self.fields.lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix(": "))
    }

    /// The step's program and stack, or its source: their folders under `lessons/`, and their names.
    pub fn files(&self) -> Vec<(&'static str, String)> {
        if self.field("target").is_some() {
            return vec![("sources", format!("{}.s", self.slug))];
        }
        let mut files = vec![("programs", self.field("program").unwrap_or_default().to_owned())];
        if self.field("example").is_none() {
            let name = self.field("stack").map(str::to_owned);
            files.push(("stacks", name.unwrap_or_else(|| format!("{}.json", self.slug))));
        }
        files
    }

    /// The question to predict the answer of, which is empty if the step sets a goal instead.
    pub fn question(&self) -> &str {
        self.predict.split("\n- ").next().unwrap_or_default()
    }

    pub fn choices(&self) -> Vec<Choice<'_>> {
        let lines = self.predict.lines().filter_map(|line| line.strip_prefix("- "));
        let pairs = lines.map(|line| line.rsplit_once(" => ").unwrap_or((line, line)));
        pairs.map(|(label, value)| Choice { label, value }).collect()
    }
}

pub fn hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text.strip_prefix("0x")?, 16).ok()
}

fn cut<'a>(text: &'a str, heading: &str) -> (&'a str, String) {
    let (before, after) = text.split_once(heading).unwrap_or((text, ""));
    (before, after.trim().to_owned())
}

/// Leaves the value of each `{value|expression}`. The expression is for the recorder.
fn without_expressions(text: &str) -> String {
    let mut plain = String::new();
    for mut line in text.lines() {
        while let Some((before, rest)) = line.split_once('{')
            && let Some((value, rest)) = rest.split_once('|')
            && let Some((_, after)) = rest.split_once('}')
        {
            plain.extend([before, value]);
            line = after;
        }
        plain.extend([line, "\n"]);
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    const LESSON: &str = "# Title\r\nprogram: a.elf\r\n\r\n## one: First\nstop: {f+0x1|at()}\n\n\
        int f() {\n\n### Predict\n\nWhich?\n\n- {8|a} or {16|b} => 0x8\n- none\n\n### Try\n\nDo.\n\n\
        ### Why\n\nSo.\n\n## two: Second\nprogram: b.elf\n\nText.\n";

    #[test]
    fn a_step_has_its_own_fields_and_then_the_lessons() {
        let lesson = Lesson::parse("a", LESSON).unwrap();
        let programs: Vec<_> = lesson.steps.iter().map(|step| step.field("program")).collect();
        assert_eq!(programs, [Some("a.elf"), Some("b.elf")]);
        assert_eq!(lesson.steps[0].field("stop"), Some("f+0x1"));
        assert_eq!(["a", "a.two", "a.three"].map(|s| lesson.position(s)), [Some(0), Some(1), None]);
    }

    #[test]
    fn a_step_is_cut_into_its_parts() {
        let lesson = Lesson::parse("a", LESSON).unwrap();
        let step = &lesson.steps[0];
        let parts = [&step.body, step.question(), &step.attempt, &step.why].map(str::trim);
        assert_eq!(parts, ["int f() {", "Which?", "Do.", "So."]);
        let choice = |label, value| Choice { label, value };
        assert_eq!(step.choices(), [choice("8 or 16", "0x8"), choice("none", "none")]);
    }

    #[test]
    fn other_text_is_no_lesson() {
        for text in ["", "<!doctype html>", "# Title\n", "# Title\n\n## no name\n\nText."] {
            assert_eq!(Lesson::parse("a", text), None, "{text}");
        }
    }
}
