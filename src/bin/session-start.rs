use hookledger::hook;

fn main() {
    hook::main(&hook::SESSION_START);
}
