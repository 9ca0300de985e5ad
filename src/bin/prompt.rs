use hookledger::hook;

fn main() {
    hook::main(&hook::prompt::PROGRAM);
}
