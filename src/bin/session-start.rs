use hookledger::hook;

fn main() {
    hook::main(&hook::session_start::PROGRAM);
}
