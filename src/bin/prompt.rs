use hookledger::hook;

fn main() {
    hook::main(&hook::PROMPT);
}
