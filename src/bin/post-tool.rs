use hookledger::hook;

fn main() {
    hook::main(&hook::POST_TOOL);
}
