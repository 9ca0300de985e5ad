use hookledger::hook;

fn main() {
    hook::main(&hook::STOP);
}
