//! Seeded; `PROPTEST_CASES` makes them run longer.

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use super::*;
use crate::{Expression, Happenings};

const PIECES: &str = "wScore wFlags wFlagsEnd scene foes grid player.x VAR_767 cpu.hl .y [1] [ ] : :u16 :i64 :f32 :bcd8 \
    :text3 :u8[9] $ $FFFF 01:D000 0 1 64 1e308 .5 9223372036854775807 'é' \" é ( ( ) ) , .. ..= + - * / // % << >> \
    & == < && ! ~ sum( bits( total( distinct( previous( highest( if( peek( stable( reached( {0} DA0d, ST \n";

fn pieces(most: usize) -> impl Strategy<Value = String> {
    vec(select(PIECES.split(' ').collect::<Vec<_>>()), 0..most).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_file_is_refused_or_all_of_it_can_be_read(
        text in select(&[SYM, NOI, CDB, SDLD_MAP, RGBLINK_MAP, GLOBALS][..]),
        edits in vec((any::<Index>(), 0..12usize, pieces(3)), 1..5),
    ) {
        let mut bytes = text.as_bytes().to_vec();
        for (place, removed, added) in edits {
            let start = place.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + removed), added.bytes());
        }
        match Symbols::parse(&[SymbolFile { name: "x".into(), bytes }]) {
            Err(error) => prop_assert!(!error.cause.is_empty()),
            Ok(symbols) => for variable in symbols.default_variables(20) {
                prop_assert_eq!(variable.read(&Ram::default()).location, variable.location());
            },
        }
    }

    #[test]
    fn any_text_is_a_placed_mistake_or_a_finite_value(text in pieces(8)) {
        static SYMBOLS: std::sync::LazyLock<Symbols> = std::sync::LazyLock::new(|| parse(&[SYM, NOI, CDB]));
        match Expression::parse(&text, &SYMBOLS) {
            Err(error) => prop_assert!(text.get(error.span.clone()).is_some() && error.to_string().contains('^')),
            Ok(expression) => {
                let mut ram = Ram::default();
                let mut history = expression.begin(&ram, None);
                expression.update(&mut history, ram.set(0xC0A0, &[0xFF; 8]), &Happenings::default());
                prop_assert!(history.value().as_f64().is_finite());
            }
        }
    }

    #[test]
    fn what_is_encoded_reads_back(kind in select(&["u16", "i16", "u24be", "i32be", "bcd3", "bcd4le"][..]), value in 0..32768i64) {
        let variable = Symbols::default().variable(&format!("$CFFF:{kind}")).unwrap();
        let (location, bytes) = variable.encode(&value.to_string()).unwrap();
        prop_assert_eq!(variable.json(Ram::default().set(location.address, &bytes)), value);
    }
}
