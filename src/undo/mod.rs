//! Reviewing work by its author, and taking it back.
//!
//! | Job | Files |
//! |---|---|
//! | How files would be without some changes | `revert`, `merge_file`, `revision`, `others` |
//! | `undo`, `redo` and `diff` | `turns`, `turn_planner`, `take_back`, `leftovers`, `patch` |
//! | Doing that all at once, and recording it | `carry_out`, `replace_files`, `own_call`, `receipt`, `after_call`, `telling` |
//! | `restore` | `restore`, `restore_call`, `restore_plan`, `restore_merge`, `displaced_work`, `restore_write`, `points` |
//! | What only backups have | `backed_up`, `from_backup` |
//! | `stage`, `blame`, `show COMMIT` and `history` | `stage`, `blame`, `commit_story`, `history` |
//! | Work that was lost and is not back | `losses` |
//! | The store's limits | `expiry`, `eviction` |

mod after_call;
mod backed_up;
mod blame;
mod carry_out;
mod commit_story;
mod displaced_work;
mod eviction;
mod expiry;
mod from_backup;
mod history;
mod leftovers;
mod losses;
mod merge_file;
mod others;
mod own_call;
mod patch;
mod place_file;
mod points;
mod receipt;
mod replace_files;
mod restore;
mod restore_call;
mod restore_merge;
mod restore_plan;
mod restore_write;
mod revert;
mod revision;
mod stage;
mod take_back;
mod telling;
mod turn_planner;
mod turns;

pub use after_call::record_agents_undo;
pub use backed_up::{BackedUpChange, backed_up_changes, replaced_from_backup};
pub use blame::{BlamedLine, LineSource, blame};
pub use carry_out::{Finished, finish};
pub use commit_story::CommitStory;
pub use expiry::{Occasion, expire, expire_after_backup, expire_after_growth, expire_if_due};
pub use history::{Version, diffs_by, newest_versions};
pub use leftovers::Leftover;
pub use losses::{Losses, OpenLoss, open_losses};
pub use others::NamedConflict;
pub use patch::PatchReader;
pub use points::restore_points;
pub use receipt::Receipts;
pub use replace_files::{WorktreeLock, is_interrupted};
pub use restore::{RestoreOptions, restore_before, restore_version};
pub use restore_plan::project_for;
pub use restore_write::{RestoreAction, Restored, size_of_change};
pub use revision::count_lines;
pub use stage::{Staged, latest_author, stage};
pub use take_back::{PlannedFile, Request, TakeBack};
pub use turns::TurnCount;
