//! Reading through dialogue, and choosing from a menu.

use std::collections::{BTreeMap, VecDeque};

use framestep_api::v1::ActStop;
use framestep_symbols::studio::Menu;
use framestep_types::{Button, Buttons};

use super::{fork::Fork, outcome::Outcome};

/// What follows an act is waited for this long, so that the next need not wait.
pub(super) const AFTERMATH_FRAMES: u64 = 900;
/// In the order of an item's neighbours.
const DIRECTIONS: [Button; 4] = [Button::Left, Button::Right, Button::Up, Button::Down];

pub(super) async fn read(mut fork: Fork<'_>) -> Outcome {
    let mut pages = 0;
    loop {
        let stop = fork.settle(u64::MAX).await;
        if stop != ActStop::Dialogue {
            let succeeded = !matches!(stop, ActStop::FrameLimit | ActStop::Crashed);
            let what = format!("Read {pages} {}.", if pages == 1 { "page" } else { "pages" });
            return Outcome::of(fork, succeeded, stop, &what);
        }
        let waits_for = fork.waits_for();
        let button =
            [Button::A].into_iter().chain(waits_for.iter()).find(|&it| waits_for.contains(it));
        let button = button.map_or(Buttons::NONE, |button| Buttons::NONE.with(button));
        fork.tap(button, |fork| fork.waits_for().is_empty()).await;
        pages += 1;
    }
}

pub(super) async fn choose(mut fork: Fork<'_>, wanted: &str) -> Outcome {
    let menu_of = |fork: &Fork| fork.dialogue()?.menu;
    let stop = fork.settle(u64::MAX).await;
    let Some(menu) = menu_of(&fork) else {
        return Outcome::of(fork, false, stop, "There is no menu to choose from.");
    };
    let choices = Vec::from_iter(menu.items.iter().map(|item| &item.text));
    let Some(index) = find(&menu, wanted) else {
        let sentence = format!("No one item of the menu is {wanted:?}. It has {choices:?}.");
        return Outcome::impossible(ActStop::NotFound, sentence);
    };
    let no_way = || {
        let sentence = format!("The cursor did not reach {:?}.", choices[index]);
        Outcome::impossible(ActStop::NoWay, sentence)
    };
    let Some(way) = way_to(&menu, index) else { return no_way() };
    for (direction, next) in way {
        let has_moved = |fork: &Fork| menu_of(fork).is_some_and(|menu| menu.cursor == next);
        if !fork.tap(Buttons::NONE.with(direction), has_moved).await {
            return no_way();
        }
        fork.settle(AFTERMATH_FRAMES).await;
    }
    // A script may open the same menu again at once, so the press need not show.
    let has_closed = fork.tap(Buttons::NONE.with(Button::A), |fork| menu_of(fork).is_none()).await;
    if !has_closed && !fork.can_go_on() {
        return Outcome::of(fork, false, ActStop::FrameLimit, "Nothing was chosen.");
    }
    let stop = fork.settle(AFTERMATH_FRAMES).await;
    Outcome::of(fork, true, stop, &format!("Chose {:?}.", choices[index]))
}

/// By its whole text, by its number, or by a part that no other has. Letter case does not count.
fn find(menu: &Menu, wanted: &str) -> Option<usize> {
    let wanted = wanted.trim().to_lowercase();
    let texts = || menu.items.iter().map(|item| item.text.to_lowercase());
    let numbered = || wanted.strip_prefix('#')?.parse::<usize>().ok()?.checked_sub(1);
    let holders = Vec::from_iter((0..).zip(texts()).filter(|(_, text)| text.contains(&wanted)));
    let only_holder = holders.first().filter(|_| holders.len() == 1).map(|&(index, _)| index);
    let index = texts().position(|text| text == wanted).or_else(numbered).or(only_holder);
    index.filter(|&index| index < menu.items.len())
}

/// The fewest presses, each with the item to which it moves the cursor.
fn way_to(menu: &Menu, goal: usize) -> Option<Vec<(Button, usize)>> {
    let mut ways = BTreeMap::from([(menu.cursor, Vec::new())]);
    let mut open = VecDeque::from([menu.cursor]);
    while let Some(item) = open.pop_front() {
        for (direction, next) in DIRECTIONS.into_iter().zip(menu.items[item].neighbours) {
            if let Some(next) = next.filter(|next| !ways.contains_key(next)) {
                ways.insert(next, [&ways[&item][..], &[(direction, next)]].concat());
                open.push_back(next);
            }
        }
    }
    ways.remove(&goal)
}
