use hookledger::hook;

fn main() {
    hook::main(&hook::pre_compact::PROGRAM);
}
