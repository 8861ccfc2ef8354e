//! The one folder in which the server reads and writes. Every path goes through [`Workspace::locate`].

use std::{
    io,
    path::{Component, Path, PathBuf},
};

use framestep_toolkit::sources::Sources;

use crate::problem::{Problem, Result};

#[derive(Clone)]
pub struct Workspace {
    root: PathBuf,
}

impl Workspace {
    pub fn open(folder: &Path) -> Result<Self> {
        match folder.canonicalize() {
            Ok(root) if root.is_dir() => Ok(Self { root }),
            _ => {
                Err(Problem::invalid(format!("the workspace {} is not a folder", folder.display())))
            }
        }
    }

    /// Where a path leads once its links are followed, if that is inside. It need not exist.
    pub fn locate(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let path = path.as_ref();
        let whole = self.root.join(path);
        let follow = || {
            let existing = whole.ancestors().find(|part| part.symlink_metadata().is_ok())?;
            let rest = whole.strip_prefix(existing).ok()?.components();
            let plain = rest.clone().all(|part| matches!(part, Component::Normal(_)));
            // A link to nothing does not resolve, and so is refused wherever it points.
            let mut real = existing.canonicalize().ok().filter(|_| plain)?;
            real.extend(rest);
            Some(real)
        };
        follow().filter(|real| real.starts_with(&self.root)).ok_or_else(|| {
            let root = self.root.display();
            let message = format!("{} does not lead into the workspace {root}", path.display());
            Problem::new("outside_workspace", message)
                .next("Use a path inside the workspace, and no link that leaves it.")
        })
    }

    /// A file to read. A pipe would hold the call for ever, so only regular files count.
    pub fn input(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let real = self.locate(path)?;
        match real.metadata() {
            Ok(file) if file.is_file() => Ok(real),
            Ok(_) => Err(Problem::file(&real, &io::Error::other("it is not a file"))),
            Err(error) => Err(Problem::file(&real, &error)),
        }
    }

    /// The source code in a folder, named by its paths from the workspace.
    pub async fn sources(&self, folder: &Path) -> Result<Sources> {
        let (root, folder) = (self.root.clone(), self.locate(folder)?);
        let read = tokio::task::spawn_blocking(move || Sources::read_in(&root, &folder)).await;
        Ok(read.map_err(|error| Problem::new("internal", error))??)
    }

    /// A file to write, and which of `endings` it has. They keep a slip from overwriting source code.
    pub fn output<'a>(
        &self,
        path: impl AsRef<Path>,
        endings: &[&'a str],
    ) -> Result<(PathBuf, &'a str)> {
        let real = self.locate(&path)?;
        if real.exists() {
            self.input(&real)?;
        }
        let ending = real.extension().unwrap_or_default();
        match endings.iter().find(|allowed| ending.eq_ignore_ascii_case(allowed)) {
            Some(ending) => Ok((real, ending)),
            None => Err(Problem::invalid(format!(
                "{} must end in .{}",
                real.display(),
                endings.join(" or .")
            ))),
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use super::*;

    #[test]
    fn only_paths_that_really_lead_inside_are_accepted() {
        let parent = tempfile::tempdir().unwrap();
        let (root, outside) = (parent.path().join("game"), parent.path().join("game-secrets"));
        fs::create_dir_all(root.join("build")).unwrap();
        fs::create_dir(&outside).unwrap();
        fs::write(outside.join("key"), "").unwrap();
        symlink(&outside, root.join("door")).unwrap();
        symlink(outside.join("key"), root.join("key.gb")).unwrap();
        symlink(outside.join("new.gif"), root.join("dangling.gif")).unwrap();
        symlink("build", root.join("latest")).unwrap();
        let workspace = Workspace::open(&root).unwrap();

        for path in
            ["build/a/b.gif", "./latest/a/b.gif", "build/../build/a/b.gif", "../game/build/a/b.gif"]
        {
            assert_eq!(
                workspace.locate(path).unwrap(),
                workspace.root.join("build/a/b.gif"),
                "{path}"
            );
        }
        let absolute = outside.join("key");
        for path in [
            "../game-secrets/key",
            "door/key",
            "door/new/clip.gif",
            "key.gb",
            "dangling.gif",
            "missing/../../clip.gif",
            absolute.to_str().unwrap(),
        ] {
            assert_eq!(workspace.locate(path).unwrap_err().reason, "outside_workspace", "{path}");
        }
    }

    #[test]
    fn output_cannot_replace_another_kind_of_file_even_through_a_link() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("main.c"), "").unwrap();
        symlink("main.c", root.path().join("clip.gif")).unwrap();
        let workspace = Workspace::open(root.path()).unwrap();

        assert!(
            ["main.c", "clip.gif"].iter().all(|path| workspace.output(path, &["gif"]).is_err())
        );
        assert_eq!(workspace.output("RUN.GIF", &["wav", "gif"]).unwrap().1, "gif");
    }
}
