//! The buttons that put the checker's directives into the source.

use std::rc::Rc;

use unwind_protocol::Text;
use unwind_protocol::check::{CheckFunction, DeriveDirectives, Edit, Finding, Kind};
use unwind_protocol::explore::Subject;
use unwind_protocol::playground::Source;
use yew::platform::spawn_local;
use yew::prelude::*;

use super::source_map::SourceMap;
use crate::ui::Words;
use crate::worker::{ask, use_query};

const IN_MACRO: &str =
    "A directive would have to go inside a macro or a repeat, so nothing was changed.";

#[derive(Clone, Properties, PartialEq)]
pub struct FixesProps {
    pub source: Rc<Source>,
    pub map: Rc<SourceMap>,
    /// The function on show, if it was assembled from exactly this source.
    pub subject: Option<Subject>,
    pub on_change: Callback<String>,
}

#[component]
pub fn Fixes(props: &FixesProps) -> Html {
    let report = use_query(props.subject.map(|subject| CheckFunction { subject }));
    let remark = use_state(|| None::<(String, Text)>);
    if !props.source.target.is_checked() {
        return Html::default();
    }
    let findings =
        report.value.as_ref().filter(|_| report.fresh).map_or(&[][..], |report| &report.findings);
    let fix = |finding: &Finding| {
        let (props, edits, remark) = (props.clone(), finding.fix.clone(), remark.setter());
        let onclick = move |_| remark.set(Some(props.apply(&edits, false, None)));
        html! {
            <button type="button" class="button primary" data-testid="apply-fix" {onclick}>
                { "Add " }<code>{ finding.fix[0].directives.join("; ") }</code>
            </button>
        }
    };
    let fixable = findings
        .iter()
        .filter(|finding| !finding.fix.is_empty() && finding.kind != Kind::MissingFde);
    let onclick = {
        let (props, remark) = (props.clone(), remark.setter());
        move |_| {
            let (props, remark) = (props.clone(), remark.clone());
            spawn_local(async move { remark.set(props.derive().await) });
        }
    };
    html! {
        <div class="playground-fixes">
            { for fixable.take(3).map(fix) }
            <button type="button" class="button" data-testid="derive" disabled={props.subject.is_none()} {onclick}>
                { "Write the directives for me" }
            </button>
            <p role="status" class="dim">
                if let Some((_, text)) = remark.as_ref().filter(|(about, _)| *about == props.source.text) {
                    <Words text={text.clone()} />
                }
            </p>
        </div>
    }
}

impl FixesProps {
    async fn derive(&self) -> Option<(String, Text)> {
        let subject = self.subject?;
        let derivation = match ask(DeriveDirectives { subject }).await {
            Ok(derivation) => derivation,
            Err(problem) => return Some((self.source.text.clone(), problem.message.into())),
        };
        let mut edits = derivation.edits;
        if let Some(caveat) = derivation.caveat.clone().filter(|_| edits.is_empty()) {
            return Some((self.source.text.clone(), caveat));
        }
        if subject.entry.is_none() {
            let edit = |at, directive: &str| Edit {
                at,
                place: Text::new(),
                directives: vec![directive.to_owned()],
            };
            edits.insert(0, edit(subject.start, ".cfi_startproc"));
            edits.push(edit(subject.end, ".cfi_endproc"));
        }
        Some(self.apply(&edits, true, derivation.caveat))
    }

    /// Returns the source as it then is, and what to say about it.
    fn apply(&self, edits: &[Edit], replaces_rules: bool, caveat: Option<Text>) -> (String, Text) {
        let text = &self.source.text;
        let function = self.subject.map(|subject| subject.start..subject.end).unwrap_or_default();
        let added: Vec<_> = edits.iter().map(|edit| (edit.at, edit.directives.clone())).collect();
        let removed =
            if replaces_rules { self.map.rule_lines(text, &function) } else { Vec::new() };
        let Some(edited) = self.map.edited(text, &function, &added, &removed) else {
            return (text.clone(), IN_MACRO.into());
        };
        self.on_change.emit(edited.clone());
        let done = if edited == *text {
            "It already has all that it needs."
        } else {
            "Done. Undo takes it back."
        };
        (edited, caveat.unwrap_or(done.into()))
    }
}
