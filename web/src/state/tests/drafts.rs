//! What the user wrote in the playground or the designer is never written over.

use std::cell::RefCell;
use std::rc::Rc;

use unwind_protocol::TargetName;

use super::samples::source;
use super::tab::{Profile, Tab};
use crate::state::design::SlotChange;
use crate::state::intent::{Direction, Intent, Writing};
use crate::state::mode::{Editor, Mode};

fn in_editor(profile: &Rc<RefCell<Profile>>, editor: Editor) -> Tab {
    let mut tab = Tab::visit(profile.clone(), "");
    tab.show(editor.mode());
    tab
}

/// A small edit that leaves `word` in the text on show.
fn edit(tab: &Tab, word: &str) -> Intent {
    Intent::Write(match tab.page().mode {
        Mode::Designer => Writing::Slot(SlotChange::Name(0, word.into())),
        _ => Writing::Type(format!("{}# {word}\n", tab.text()).into()),
    })
}

/// Returns the text as it then is.
fn write(tab: &mut Tab, word: &str) -> String {
    tab.act(edit(tab, word));
    assert!(tab.text().contains(word));
    tab.text()
}

/// Somebody else's link, and its text.
fn their_link(editor: Editor) -> (String, String) {
    let mut tab = in_editor(&Rc::default(), editor);
    let text = write(&mut tab, "theirs");
    (tab.address(), text)
}

#[test]
fn two_tabs_each_keep_their_text_even_with_no_storage() {
    for (editor, is_full) in Editor::ALL.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let profile = Rc::default();
        write(&mut in_editor(&profile, editor), "shared");
        profile.borrow_mut().is_full = is_full;
        let mut tabs = [in_editor(&profile, editor), in_editor(&profile, editor)];
        let texts = [write(&mut tabs[0], "first"), write(&mut tabs[1], "second")];

        for (tab, text) in tabs.iter_mut().zip(&texts) {
            let target = tab.page().bench(editor).drafts.shown().unwrap().target;
            tab.write(Writing::SetTarget(TargetName::Aarch64));
            assert_ne!(tab.text(), *text);
            tab.write(Writing::SetTarget(target));
            assert_eq!(tab.text(), *text);
        }
        if !is_full {
            assert_eq!(in_editor(&profile, editor).drafts(), [&*texts[1], &*texts[0]]);
        }
    }
}

#[test]
fn back_takes_no_typing_away() {
    for [editor, other] in [Editor::ALL, [Editor::Designer, Editor::Playground]] {
        let mut tab = in_editor(&Rc::default(), editor);
        tab.show(other.mode());
        tab.show(editor.mode());
        let text = write(&mut tab, "mine");

        tab.travel(-1);
        assert_eq!(tab.page().mode, other.mode());
        tab.show(editor.mode());
        assert_eq!(tab.text(), text);
        tab.travel(-2);
        assert_eq!(tab.text(), text);
    }
}

#[test]
fn a_link_shows_its_own_text_after_a_reload() {
    for editor in Editor::ALL {
        let (link, theirs) = their_link(editor);
        let mut tab = in_editor(&Rc::default(), editor);
        let mine = write(&mut tab, "mine");
        tab.show(Mode::Explore);
        tab.reload();

        tab.follow(&link);
        assert_eq!(tab.text(), theirs);
        tab.reload();
        assert_eq!(tab.text(), theirs);
        tab.write(Writing::Step(Direction::Undo));
        assert_eq!(tab.text(), mine);
    }
}

#[test]
fn an_edited_link_or_a_preset_leaves_the_users_draft() {
    for (editor, is_link) in Editor::ALL.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut tab = in_editor(&Rc::default(), editor);
        let mine = write(&mut tab, "mine");
        if is_link {
            tab.follow(&their_link(editor).0);
        } else {
            tab.write(Writing::Preset(0));
        }
        let other = write(&mut tab, "changed");

        tab.reload();
        assert_eq!(tab.drafts(), [&*other, &*mine]);
        assert_eq!(tab.text(), other);
        tab.write(Writing::Step(Direction::Undo));
        assert_eq!(tab.text(), mine);
    }
}

#[test]
fn a_reload_at_once_shows_the_last_key() {
    for editor in Editor::ALL {
        let mut tab = in_editor(&Rc::default(), editor);
        for word in ["one", "two"] {
            tab.send(edit(&tab, word));
            let text = tab.text();
            tab.reload();
            assert_eq!(tab.drafts(), [&*text]);
            assert_eq!(tab.text(), text);
        }
    }
}

#[test]
fn a_text_too_large_for_any_link_outlasts_a_reload() {
    let text = source("large") + &format!("# {}\n", "x".repeat(1000)).repeat(9000);
    let mut tab = in_editor(&Rc::default(), Editor::Playground);
    tab.write(Writing::Type(text.as_str().into()));
    assert_eq!(tab.address(), "#v=1&view=playground");

    tab.reload();
    assert!(tab.text() == text);
    assert_eq!(tab.function(), "large");
}

#[test]
fn pasting_over_a_draft_keeps_it_until_it_is_discarded() {
    let mut tab = in_editor(&Rc::default(), Editor::Playground);
    let mine = write(&mut tab, "mine");
    tab.write(Writing::Type(source("pasted").into()));
    tab.reload();
    assert_eq!(tab.drafts(), [source("pasted"), mine.clone()]);

    let (old, _) = tab.page().bench(Editor::Playground).drafts.own()[1];
    tab.write(Writing::Discard(old));
    assert_eq!(in_editor(&tab.profile, Editor::Playground).drafts(), [source("pasted")]);
    tab.write(Writing::Step(Direction::Undo));
    assert_eq!(in_editor(&tab.profile, Editor::Playground).drafts(), [mine, source("pasted")]);
}

#[test]
fn each_draft_has_its_own_stack() {
    let mut tab = in_editor(&Rc::default(), Editor::Playground);
    tab.act(tab.return_to("0x1234"));
    write(&mut tab, "mine");
    tab.write(Writing::SetTarget(TargetName::I386));
    assert!(tab.workspace().stack.scenario().edits.is_empty());
    tab.write(Writing::SetTarget(TargetName::X86_64));
    assert_eq!(tab.frames()[1], 0x1234);
}

#[test]
fn what_the_first_release_stored_opens_whole() {
    let design = "frame 1 riscv64\n- return-address\n- local 24 mine\n";
    let stored = [
        ("syntax", "att"),
        ("playground.target", "i386"),
        ("playground.draft.i386", "# for i386 é\n"),
        ("playground.draft.arm", "@ for ARM\n"),
        ("designer.last", "riscv64"),
        ("designer.draft.riscv64", design),
    ];
    let profile = Rc::<RefCell<Profile>>::default();
    let keyed = stored.map(|(key, text)| (format!("unwind-explorer.v1.{key}"), text.to_owned()));
    profile.borrow_mut().storage.extend(keyed);

    assert_eq!(in_editor(&profile, Editor::Designer).text(), design);
    let mut tab = in_editor(&profile, Editor::Playground);
    assert!(tab.page().layout.att_syntax);
    assert_eq!(tab.text(), "# for i386 é\n");

    // The first edit moves a draft to a key of the new form, and leaves no twin.
    let edited = write(&mut tab, "more");
    assert!(!profile.borrow().storage.contains_key("unwind-explorer.v1.playground.draft.i386"));
    assert_eq!(in_editor(&profile, Editor::Playground).drafts(), [&*edited, "@ for ARM\n"]);
}

#[test]
fn a_reload_from_the_first_release_keeps_its_unsaved_text() {
    let mut tab = in_editor(&Rc::default(), Editor::Playground);
    let unsaved = "source\0# newer\n\0target\0x86_64".to_owned();
    tab.session = [("unwind-explorer.v1.unsaved".to_owned(), unsaved)].into();
    for _ in 0..2 {
        tab.reload();
        assert_eq!(tab.text(), "# newer\n");
    }
}

#[test]
fn directives_are_written_before_constants_and_beside_another_table() {
    let cases = [
        (
            "ppc64le",
            "f:\n stdu 1,-32(1)\n addi 1,1,32\n blr\n .long 0\n .size f,.-f\n",
            " blr\n .cfi_endproc\n .long",
        ),
        (
            "arm",
            "f:\n .fnstart\n push {r4,lr}\n .save {r4,lr}\n pop {r4,pc}\n .fnend\n .size f,.-f\n",
            " .cfi_startproc\n push",
        ),
    ];
    for (key, source, expected) in cases {
        let mut tab = in_editor(&Rc::default(), Editor::Playground);
        tab.write(Writing::SetTarget(*TargetName::ALL.iter().find(|it| it.key() == key).unwrap()));
        tab.write(Writing::Type(format!(".type f,%function\n{source}").into()));
        tab.write(Writing::DeriveDirectives);
        let bench = tab.page().bench(Editor::Playground);
        assert!(tab.text().contains(expected) && !bench.report.is_faulty(), "{}", tab.text());
    }
}
