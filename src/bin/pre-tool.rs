use hookledger::hook;

fn main() {
    hook::main(&hook::PRE_TOOL);
}
