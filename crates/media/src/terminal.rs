use crate::{Picture, Rgb};

/// The picture as lines of true-colour half blocks, two pixels to a character, each line ended by a
/// newline. A picture wider than `max_columns` shrinks by a whole factor, which keeps tiles even.
pub fn terminal(picture: &Picture, max_columns: u32) -> String {
    let factor = picture.width().div_ceil(max_columns.max(1));
    let mut text = String::new();
    for y in (0..picture.height()).step_by(2 * factor as usize) {
        let mut current = [None; 2];
        for x in (0..picture.width()).step_by(factor as usize) {
            let halves = [y, y + factor].map(|y| mean(picture, x, y, factor));
            for ((half, current), layer) in halves.into_iter().zip(current).zip([38, 48]) {
                if let Some([r, g, b]) = half.filter(|_| half != current) {
                    text += &format!("\x1B[{layer};2;{r};{g};{b}m");
                }
            }
            current = halves;
            text.push('▀');
        }
        text += "\x1B[0m\n";
    }
    text
}

/// The mean of the part of a square that lies in the picture.
fn mean(picture: &Picture, left: u32, top: u32, side: u32) -> Option<Rgb> {
    let rows = top..picture.height().min(top + side);
    let pixels = rows.flat_map(|y| (left..left + side).map_while(move |x| picture.get(x, y)));
    let (count, sums) = pixels.fold((0, [0; 3]), |(count, sums), pixel| {
        (count + 1, [0, 1, 2].map(|channel| sums[channel] + u64::from(pixel[channel])))
    });
    (count > 0).then(|| sums.map(|sum| ((sum + count / 2) / count) as u8))
}
