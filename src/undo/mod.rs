//! Reviewing work by its author, and taking it back.
//!
//! | Job | Files |
//! |---|---|
//! | How files would be without some changes | `revert`, `merge_file`, `revision`, `others` |
//! | `undo`, `redo` and `diff` | `turns`, `take_back`, `leftovers`, `patch` |
//! | Doing that all at once, and recording it | `carry_out`, `pending`, `own_call`, `after_call`, `telling` |
//! | `restore` | `restore`, `call`, `plan`, `later_lines`, `later_work`, `write`, `points` |
//! | What only backups have | `backed_up`, `from_backup` |
//! | `stage`, `blame`, `show COMMIT` and `history` | `stage`, `blame`, `commit_story`, `history` |
//! | Work that was lost and is not back | `losses` |
//! | The store's limits | `expiry`, `eviction` |

mod after_call;
mod backed_up;
mod blame;
mod call;
mod carry_out;
mod commit_story;
mod eviction;
mod expiry;
mod from_backup;
mod history;
mod later_lines;
mod later_work;
mod leftovers;
mod losses;
mod merge_file;
mod others;
mod own_call;
mod patch;
mod pending;
mod place_file;
mod plan;
mod points;
mod restore;
mod revert;
mod revision;
mod stage;
mod take_back;
mod telling;
mod turn_planner;
mod turns;
mod write;

pub use after_call::record_agents_undo;
pub use backed_up::{BackedUpChange, backed_up_changes, replaced_from_backup};
pub use blame::{BlamedLine, Origin, blame};
pub use carry_out::{Finished, finish};
pub use commit_story::CommitStory;
pub use expiry::{Occasion, expire, expire_after_backup, expire_after_growth, expire_if_due};
pub use history::{Version, diffs_by, newest_versions};
pub use leftovers::Leftover;
pub use losses::{Losses, OpenLoss, open_losses};
pub use patch::PatchReader;
pub use pending::{WorktreeLock, is_interrupted};
pub use plan::project_for;
pub use points::restore_points;
pub use restore::{RestoreOptions, restore_before, restore_version};
pub use revision::count_lines;
pub use stage::{Staged, latest_author, stage};
pub use take_back::{PlannedFile, Request, TakeBack};
pub use turns::TurnCount;
pub use write::{RestoreAction, Restored, size_of_change};
