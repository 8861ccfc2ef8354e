"""Usage: page_examples.py PAGE FOLDER. Writes each Rust block of the client's page as a file."""

import re
import sys
from pathlib import Path

# What the page's fragments take for granted.
CONTEXT = """use framestep_client::*;
async fn example(client: Client, session: Session, sessions: Vec<Session>) -> Result<()> {{
{fragment}Ok(())
}}
"""

page, folder = map(Path, sys.argv[1:])
for number, block in enumerate(re.findall(r"```rust\n(.*?)```", page.read_text(), re.DOTALL), 1):
    source = block if "fn main" in block else CONTEXT.format(fragment=block)
    (folder / f"client_{number}.rs").write_text(source)
